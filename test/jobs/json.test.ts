import fc from 'fast-check';
import t from 'tap';
import { canonicalJson, hasLargeNumber, quoteLargeNumbers } from '../../src/basics/json.ts';
import { reportJob } from '../../src/client/executor.ts';
import { runCli } from '../support/cli.ts';
import { accept, jobBecomes } from '../support/executor.ts';
import { labWithExecutor } from './setting.ts';

const REPORT = String.raw`{"status": "succeeded", "result": {"serial": 18446744073709551615,
  "others": [-9007199254740993, 9007199254740991, 0.25, 1e999], "log": "a \"9007199254740993\" \\", "9007199254740993": 1}}`;
const KEPT = {
  serial: '18446744073709551615',
  others: ['-9007199254740993', 9007199254740991, 0.25, '1e999'],
  log: 'a "9007199254740993" \\',
  '9007199254740993': 1,
};

t.test("a large number in an executor's answer keeps every digit", async (t) => {
  const { alice, submit } = await labWithExecutor(t, () => ({ status: 200, body: REPORT }));
  t.strictSame((await jobBecomes(alice, await submit(), 'succeeded')).result, KEPT);
});

t.test("a large number in an executor's report keeps every digit", async (t) => {
  const { alice, submit, executor } = await labWithExecutor(t, accept);
  const { job_id, report_url, report_token } = await executor.arrival(await submit());
  const headers = { authorization: `Bearer ${report_token}`, 'content-type': 'application/json' };
  t.equal((await fetch(report_url, { method: 'POST', headers, body: `\uFEFF${REPORT}` })).status, 200);
  t.strictSame((await alice.get(`/jobs/${job_id}`)).result, KEPT);
});

t.test('the library reports a console log that holds a NUL or half a character', async (t) => {
  const { alice, submit, executor } = await labWithExecutor(t, accept);
  const job = await executor.arrival(await submit());
  await reportJob(job, { status: 'failed', result: { log: ['boot\0', '🙂🙂'.slice(0, 3)] } });
  t.has(await alice.get(`/jobs/${job.job_id}`), { status: 'failed', result: { log: ['boot\uFFFD', '🙂\uFFFD'] } });
});

t.test('a repeat with its fields in another order is the same job, and one with a list reordered is not', async (t) => {
  const { trySubmit, executor } = await labWithExecutor(t);
  const submit = (payload) => trySubmit({ payload }, { headers: { 'idempotency-key': 'once' } });
  const { job_id } = (await submit({ b: [{ y: 1, x: 2 }, 3], a: null })).data;
  t.match(await submit({ a: null, b: [{ x: 2, y: 1 }, 3] }), { status: 200, data: { job_id } });
  t.match(await submit({ a: null, b: [3, { x: 2, y: 1 }] }), { error: 'idempotency_conflict' });
  t.match((await executor.arrival(job_id)).raw, '"payload":{"b":[{"y":1,"x":2},3],"a":null}');
});

t.test('neither sorting fields nor quoting numbers changes anything else', async (t) => {
  for (const json of fc.sample(fc.json(), { seed: 1, numRuns: 200 })) {
    const value = JSON.parse(json);
    const quoted = quoteLargeNumbers(json);
    t.strictSame(JSON.parse(canonicalJson(value)), value);
    t.ok(hasLargeNumber(value) ? !hasLargeNumber(JSON.parse(quoted)) : quoted === json, json);
  }
});

t.test('the command refuses a payload whose number it would round or lose', async (t) => {
  for (const number of ['9007199254740993', '1e999']) {
    const { stderr } = await runCli(t, ['job', 'submit', 'rig', '--key', 'lab/dut', '--payload', `[${number}]`]);
    t.match(stderr, /would be rounded. Put quotes round it/);
  }
});
