import { startExecutor, succeed } from '../support/executor.ts';
import { openLab } from '../support/lab.ts';

/** A lab in which Alice holds `lab/dut`, with one executor for `lab/`. */
export async function labWithExecutor(t, answer = succeed, options = {}) {
  const lab = await openLab(t, options);
  const executor = await startExecutor(t, lab.admin, { prefix: 'lab/' }, answer);
  const run = await lab.alice.acquire('lab/dut');
  const body = (fields = {}) => ({
    executor: executor.name,
    run_id: run.run_id,
    keys: ['lab/dut'],
    payload: { n: 1 },
    ...fields,
  });
  return {
    ...lab,
    executor,
    run,
    body,
    submit: async (fields?) => (await lab.alice.post('/jobs', body(fields))).job_id,
    trySubmit: (fields?, options?) => lab.alice.send('POST', '/jobs', body(fields), options),
  };
}
