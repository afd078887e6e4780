import t from 'tap';
import { openBedLab } from '../../beds/bed-lab.ts';
import { allGone, BUSY, pidsOf, startRun, stateOf } from '../../cli/run-lab.ts';
import { startServer } from '../../support/server.ts';

t.test('a lost lease ends the whole command, by KILL if TERM is ignored, and frees the rest', async (t) => {
  const { admin, alice, bob, held } = await openBedLab(t);
  const script = `(trap '' TERM; exec sleep 600) & trap 'echo tidied; exit 0' TERM; echo "pids $$ $!"; wait`;
  const run = startRun(t, alice, '--bed rack-1 --grace 1s', script);
  const pids = await pidsOf(run);
  const waiter = await bob.bed('acquire', { bed: 'rack-1', devices: ['dut'], wait_seconds: 60 });
  await admin.bed('force_release', { bed: 'rack-1', devices: ['dut'], reason: 'smoke' });
  t.match(await bob.wait(waiter), { status: 'done' });
  t.same(pids.map(stateOf), ['gone', 'gone'], 'the next holder gets it only once the command has ended');
  await bob.cancel(waiter);
  t.match(await run.exited, {
    code: 76,
    stdout: /tidied/,
    stderr: /bed\/rack-1\/device\/dut was lost.*taken back: smoke/s,
  });
  t.same(await held(), []);
});

t.test('a restart of the server disturbs neither a holder nor the order of its waiters', async (t) => {
  const { server, database, alice, bob, carol, held } = await openBedLab(t);
  const holder = startRun(t, alice, '--bed rack-1', 'echo started; cat');
  await holder.printed(/started/);
  const first = startRun(t, bob, '--bed rack-1 --wait', 'echo started; cat');
  await first.printed(/position 1/);
  const second = startRun(t, carol, '--need fw=1.10 --wait', 'echo started');
  await second.printed(/position 2/);

  await server.stop();
  const latecomer = startRun(t, bob, '--bed rack-3', 'true');
  await Promise.all([holder.printed(/does not answer/), latecomer.printed(/Trying again/)]);
  holder.child.stdin.end();
  await startServer(t, { database, env: { PORT: new URL(server.url).port } });

  await first.printed(/started/);
  t.equal(second.output.stdout, '');
  first.child.stdin.end();
  for (const run of [holder, first, second, latecomer]) t.match(await run.exited, { code: 0 });
  t.same(await held(), []);
});

t.test('a CI job killed while it holds takes its command with it, and leaves the bed to its owner', async (t) => {
  const { alice, bob, database } = await openBedLab(t);
  await alice.bed('register', { bed: 'rack-2' });
  const run = startRun(t, bob, '--bed rack-2 --grace 1s', `trap '' TERM; trap 'echo relayed' CONT; ${BUSY}; wait`, {
    detached: true,
  });
  const pids = await pidsOf(run);
  // Once it relays a signal, it has finished starting the command.
  run.child.kill('SIGCONT');
  await run.printed(/relayed/);
  process.kill(-run.child.pid, 'SIGKILL');
  await allGone(pids);
  await (await database.stopClock()).advance(301);
  t.match((await alice.bed('facts', { bed: 'rack-2' })).conclusion, /held by bob's run .* silent since/);
  t.match(await alice.bed('force_release', { bed: 'rack-2', reason: 'its job was killed' }), { status: 'done' });
});

t.test('a CI job killed while it waits is never given the bed, and the queue moves on', async (t) => {
  const { alice, bob, carol, database, held } = await openBedLab(t);
  await alice.bed('acquire', { bed: 'rack-2' });
  const run = startRun(t, bob, '--bed rack-2 --wait', 'true');
  await run.printed(/position 1/);
  run.child.kill('SIGKILL');
  await run.exited;
  await alice.bed('release', { bed: 'rack-2' });
  await (await database.stopClock()).advance(31);
  t.same(await held(), []);
  t.match(await carol.bed('acquire', { bed: 'rack-2', wait_seconds: 60 }).then(carol.wait), { status: 'done' });
});

t.test('a loss just before the command ends still fails the run', async (t) => {
  const { admin, alice } = await openBedLab(t);
  const run = startRun(t, alice, '--bed rack-2', 'echo started; cat');
  await run.printed(/started/);
  await admin.bed('force_release', { bed: 'rack-2', reason: 'needed' });
  run.child.stdin.end();
  t.match(await run.exited, { code: 76, stderr: /was lost/ });
});

t.test('a key with a time limit ends the command when the time is up', async (t) => {
  const { admin, alice } = await openBedLab(t);
  await admin.post('/admin/spaces', { prefix: 'brief/', max_ttl_seconds: 1 });
  const run = startRun(t, alice, '--key brief/a --grace 1s', 'exec sleep 600');
  t.match(await run.exited, { code: 76, stderr: /time limit/ });
});
