import t from 'tap';
import { openBedLab } from '../beds/bed-lab.ts';
import { pidsOf, startRun, stateOf } from '../cli/run-lab.ts';
import { CLI } from '../support/cli.ts';

const INVENTORY = 'beds: { rack-1: { devices: { dut: }, reclaim_after: 5s }, rack-2: { devices: { dut: } } }';
const STUBBORN = `trap '' TERM; echo "pids $$ $$"; exec sleep 600`;

t.test('a frozen wrapper has had its command killed by the time that its bed is reclaimed', async (t) => {
  const { alice, bob } = await openBedLab(t, INVENTORY);
  const run = startRun(t, alice, '--bed rack-1', STUBBORN);
  const [pid] = await pidsOf(run);
  const waiter = await bob.bed('acquire', { bed: 'rack-1', wait_seconds: 60 });
  t.match(await bob.post(`/runs/${waiter.run_id}/wait`, { timeout_seconds: 7 }), { status: 'waiting' });
  t.not(stateOf(pid), 'gone', 'check-ins keep it running for longer than reclaim_after');
  run.child.kill('SIGSTOP');
  t.match(await bob.wait(waiter), { status: 'done' });
  t.equal(stateOf(pid), 'gone');
  run.child.kill('SIGCONT');
  t.match(await run.exited, { code: 76 });
});

t.test("a nested run's reclaim_after does not bind the run around it", async (t) => {
  const { alice } = await openBedLab(t, INVENTORY);
  const inner = `'${process.execPath}' '${CLI}' run --bed rack-1 -- sleep 6`;
  t.match(await startRun(t, alice, '--bed rack-2', `${inner} && sleep 6`).exited, { code: 0 });
});
