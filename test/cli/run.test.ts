import t from 'tap';
import { openBedLab } from '../beds/bed-lab.ts';
import { runCli } from '../support/cli.ts';
import { accept, jobBecomes, startExecutor } from '../support/executor.ts';
import { until } from '../support/until.ts';
import { allGone, BUSY, pidsOf, startRun, stateOf } from './run-lab.ts';

t.test('the command gets its beds, its input and its arguments, and its code is ours', async (t) => {
  const { alice, held } = await openBedLab(t);
  const script = 'read line; printf "%s\\n" "$line" "$1" "$LEASEHOLD_RUN_ID" "$LEASEHOLD_BEDS"; exit 7';
  const options = ['--bed', 'rack-1', '--need', 'board=rpi5', '--key', 'lab/scope', '--label', 'ci'];
  const ended = await runCli(t, ['run', ...options, '--', 'sh', '-c', script, 'sh', '--wait $x'], alice.env, 'typed\n');
  const [line, argument, runId, beds] = ended.stdout.split('\n');
  t.same([ended.code, line, argument], [7, 'typed', '--wait $x']);
  t.match(JSON.parse(beds), [{ name: 'rack-1', labels: { fw: '1.10' } }, { name: 'rack-2' }]);
  t.match(await alice.show(runId), { label: 'ci', leases: { length: 5 } });
  t.same(await held(), []);
});

t.test('a command that cannot start, or dies of a signal, is reported as a shell would', async (t) => {
  const { alice, held } = await openBedLab(t);
  const run = (...command) => runCli(t, ['run', '--key', 'lab/a', '--', ...command], alice.env);
  t.match(await run('no-such-program'), { code: 127, stderr: /no-such-program: not found/ });
  t.match(await run('/'), { code: 126 });
  t.match(await run('sh', '-c', 'kill -9 $$'), { code: 137 });
  t.same(await held(), []);
});

t.test('the command never starts without its beds', async (t) => {
  const { alice, bob, waiters } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-1' });
  const endings = [
    ['--bed rack-1', 75, /Not acquired \(held\)/],
    ['--bed rack-1 --wait-for 1s', 75, /Not acquired \(wait_lapsed\)/],
    ['--need board=rpi4 --wait', 1, /The values of board are/],
    ['--bed rack-1 --wait-for soon', 1, /Write it as/],
    ['--bed rack-1 --hours 2', 1, /no time limit/],
    ['--bed rack-1 --wait 10m', 1, /"10m" comes before/],
    ['--match board in (rpi5)', 1, /"in" comes before/],
    ['--wait', 1, /Say what to hold/],
  ];
  for (const [options, code, stderr] of endings) {
    t.match(await startRun(t, alice, options, 'echo ran').exited, { code, stderr, stdout: /^$/ }, options);
  }
  t.same(await waiters(), []);
});

t.test('signals are passed on, and the bed is released once the whole group has ended', async (t) => {
  const { alice, held } = await openBedLab(t);
  const run = startRun(t, alice, '--bed rack-1 --grace 1s', `trap 'exit 3' INT; ${BUSY}`);
  const pids = await pidsOf(run);
  run.child.kill('SIGTSTP');
  await until(() => [...pids, run.child.pid].every((pid) => stateOf(pid) === 'T'));
  run.child.kill('SIGCONT');
  await until(() => stateOf(pids[0]) !== 'T');
  run.child.kill('SIGINT');
  t.equal((await run.exited).code, 3);
  await allGone(pids);
  t.same(await held(), []);
});

t.test('interrupted while it waits, it leaves no waiter, lease or child', async (t) => {
  const { alice, bob, held, waiters } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-3' });
  const run = startRun(t, alice, '--need board=imx8 --wait', 'echo ran');
  await run.printed(/position 1/);
  run.child.kill('SIGTERM');
  t.match(await run.exited, { code: 143, stdout: /^$/ });
  t.same(await waiters(), []);
  await bob.bed('release', { bed: 'rack-3' });
  t.same(await held(), []);
});

t.test("it holds the bed until its lineage's jobs have ended, unless it is interrupted", async (t) => {
  const { admin, alice, held } = await openBedLab(t);
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
  async function runWithJob() {
    const run = startRun(t, alice, '--bed rack-2', 'echo "id $LEASEHOLD_RUN_ID"; cat');
    const [, first] = await run.printed(/id (\S+)\n/);
    const { run_id } = await alice.acquire('lab/extra', { predecessor: first });
    const { job_id } = await alice.post('/jobs', {
      executor: executor.name,
      run_id,
      keys: ['bed/rack-2/device/dut'],
      payload: {},
    });
    await jobBecomes(alice, job_id, 'running');
    run.child.stdin.end();
    await run.printed(new RegExp(`Waiting for job ${job_id}`));
    t.same(await held(), ['bed/rack-2/device/dut', 'lab/extra']);
    return { ...run, job_id };
  }
  const patient = await runWithJob();
  await executor.report(patient.job_id);
  t.match(await patient.exited, { code: 0, stderr: /ended: succeeded/ });
  t.same(await held(), []);

  const interrupted = await runWithJob();
  interrupted.child.kill('SIGINT');
  t.equal((await interrupted.exited).code, 130);
  t.match(await admin.leases(), { leases: { length: 0 }, draining: { length: 1 } });
});
