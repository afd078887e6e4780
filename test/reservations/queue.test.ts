import fc from 'fast-check';
import t from 'tap';
import { openLab, stoppedLab, unavailable } from '../support/lab.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const PATIENT = { wait_seconds: 3600 };

t.test('a freed key goes to its waiters in the order in which they came', async (t) => {
  const { alice, bob, carol } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  const first = await bob.acquire('lab/a', PATIENT);
  const second = await carol.acquire('lab/a', PATIENT);
  t.match(
    [first, second],
    [
      { status: 'waiting', position: 1 },
      { status: 'waiting', position: 2 },
    ],
  );
  const polls = [bob.wait(first), carol.wait(second)];
  await alice.release(held, 'lab/a');
  t.match(await polls[0], { status: 'done', leases: [{ op: 'acquire', key: 'lab/a' }] });
  t.match(await carol.show(second), { status: 'waiting', position: 1 });
  await bob.release(first, 'lab/a');
  t.match(await polls[1], { status: 'done' });
});

t.test('a position counts each earlier waiter that shares a key, however their keys interleave', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  const keys = ['a', 'b', 'c', 'é', '𝒳'].map((name) => `lab/${name}`);
  await alice.acquire(keys);
  const wants = fc.sample(fc.shuffledSubarray(keys, { minLength: 1, maxLength: 2 }), { seed: 1, numRuns: 30 });
  const runs = [];
  for (const wanted of wants) runs.push(await bob.acquire(wanted, { wait_seconds: 60 }));
  await bob.cancel(runs[0]);
  const positions = wants
    .slice(1)
    .map((mine, n, all) => 1 + all.slice(0, n).filter((theirs) => theirs.some((key) => mine.includes(key))).length);
  const { waiters } = await bob.get('/leases/queue');
  t.same(
    waiters.map(({ position }) => position),
    positions,
  );
});

t.test('small runs cannot keep overtaking one that needs several keys', async (t) => {
  const { alice, bob, carol } = await stoppedLab(t);
  const [a, b] = [await alice.acquire('lab/a'), await alice.acquire('lab/b')];
  const large = await bob.acquire(['lab/a', 'lab/b', 'lab/c'], PATIENT);
  await alice.release(a, 'lab/a');
  for (const key of ['lab/a', 'lab/c']) t.match(await carol.tryAcquire(key), unavailable('queued'));
  const small = await carol.acquire('lab/a', PATIENT);
  t.match(await carol.poll(small), { status: 'waiting', position: 2 });
  t.match(await carol.acquire('lab/unrelated'), { status: 'done' });
  t.match(await bob.poll(large), { status: 'waiting', leases: { length: 0 } });
  await alice.release(b, 'lab/b');
  t.match(await bob.poll(large), { status: 'done', leases: { length: 3 } });
});

t.test('runs that want the same keys in opposite orders all get their turn', async (t) => {
  const { alice, bob, database } = await openLab(t);
  const other = await startServer(t, { database });
  const work = async (user, keys) => {
    for (let round = 0; round < 10; round++) {
      let run = await user.acquire(keys, PATIENT);
      while (run.status === 'waiting') run = await user.poll(run);
      await user.release(run, keys);
    }
  };
  await Promise.all([work(alice, ['lab/a', 'timed/b']), work(bob.at(other), ['timed/b', 'lab/a'])]);
  t.same(await database.sql('select generation::int from leases'), [{ generation: 20 }, { generation: 20 }]);
});

t.test('a lineage never holds and waits at once', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  await alice.acquire('lab/a');
  const holder = await bob.acquire('timed/b');
  t.match(await bob.tryAcquire('lab/a', { predecessor: holder, ...PATIENT }), unavailable('would_deadlock'));
  t.match(await bob.acquire('lab/free', { predecessor: holder, ...PATIENT }), { status: 'done' });
  const waiter = await bob.acquire('lab/a', PATIENT);
  t.match(await bob.tryAcquire('timed/c', { predecessor: waiter }), unavailable('would_deadlock'));
  await bob.cancel(waiter);
  t.match(await bob.acquire('timed/c', { predecessor: waiter }), { status: 'done' });
});

t.test('a run that could never be granted does not queue', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  await alice.acquire('lab/a');
  t.match(await bob.tryAcquire(['lab/a', 'nowhere/b'], PATIENT), unavailable('outside_space'));
  t.match(await bob.tryRun([{ op: 'register', prefix: 'lab/x/' }], PATIENT), { status: 400, detail: /wait_seconds/ });
});

t.test('a waiter that was killed is never granted, and stands aside after 30 s', async (t) => {
  const { alice, bob, carol, clock } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  const dead = await bob.acquire('lab/a', PATIENT);
  const alive = await carol.acquire('lab/a', PATIENT);
  await alice.release(held, 'lab/a');
  await clock.advance(20);
  t.match(await carol.poll(alive), { status: 'waiting' });
  t.same((await alice.leases()).leases, []);
  await clock.advance(20);
  t.match(await carol.poll(alive), { status: 'done' });
  t.match(await bob.poll(dead), { status: 'lapsed', detail: /not polled/ });
});

t.test('a waiter lapses after its wait_seconds, however often it polls', async (t) => {
  const { alice, bob, clock } = await stoppedLab(t);
  await alice.acquire('lab/a');
  const waiter = await bob.acquire('lab/a', { wait_seconds: 30 });
  await clock.advance(20);
  t.match(await bob.poll(waiter), { status: 'waiting' });
  await clock.advance(20);
  t.match(await bob.show(waiter), { status: 'lapsed', detail: /wait_seconds/ });
});

t.test("a wait that outlasts the lease's own TTL is granted the whole TTL", async (t) => {
  const { alice, bob, clock } = await stoppedLab(t);
  await alice.acquire('timed/a', { ttl_seconds: 40 });
  const waiter = await bob.acquire('timed/a', { ttl_seconds: 5, ...PATIENT });
  await clock.advance(20);
  await bob.poll(waiter);
  const poll = bob.wait(waiter);
  const now = await clock.advance(20);
  t.equal(Date.parse((await poll).leases[0].until), Date.parse(now) + 5000);
});

t.test('a restart keeps holders and waiters, and its length does not count against them', async (t) => {
  const { alice, bob, carol, clock, server, database } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  const first = await bob.acquire('lab/a', { wait_seconds: 60 });
  const second = await carol.acquire('lab/a', PATIENT);
  await server.stop();
  await clock.advance(7200);
  const next = await startServer(t, { database });
  t.same(await alice.at(next).checkIn(held), { keys: ['lab/a'] });
  await alice.at(next).release(held, 'lab/a');
  t.match(await carol.at(next).poll(second), { status: 'waiting', position: 2 });
  t.match(await bob.at(next).poll(first), { status: 'done' });
});

t.test('a stopping server answers its long polls', async (t) => {
  const { alice, bob, clock, server, database } = await stoppedLab(t);
  await alice.acquire('lab/a');
  const waiter = await bob.acquire('lab/a', PATIENT);
  const deadline = async () => (await database.sql('select lapses_at from waiters'))[0].lapses_at;
  const before = await deadline();
  await clock.advance(10);
  const poll = bob.wait(waiter);
  await until(async () => (await deadline()) > before);
  await server.stop();
  t.match(await poll, { status: 'waiting', position: 1 });
});

t.test('a cancel frees the place, or the keys if the grant came first', async (t) => {
  const { alice, bob, carol, admin } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  const first = await bob.acquire('lab/a', PATIENT);
  const second = await carol.acquire('lab/a', PATIENT);
  t.match(await carol.send('POST', `/runs/${first.run_id}/cancel`), { status: 404, error: 'run_not_found' });
  const poll = bob.wait(first);
  t.match(await admin.cancel(first), { status: 'cancelled' });
  t.match(await poll, { status: 'cancelled', detail: /admin/ });
  await alice.release(held, 'lab/a');
  await carol.poll(second);
  t.match(await carol.cancel(second), { status: 'cancelled', leases: [{ op: 'acquire' }, { op: 'release' }] });
  await alice.acquire('lab/a');
  await carol.cancel(second);
  t.match((await alice.leases()).leases, [{ key: 'lab/a', mine: true }]);
});

t.test('a waiter whose token is revoked is refused and granted nothing', async (t) => {
  const { alice, bob, admin } = await stoppedLab(t);
  const held = await alice.acquire('lab/a');
  const waiter = await bob.acquire('lab/a', PATIENT);
  const poll = bob.send('POST', `/runs/${waiter.run_id}/wait`);
  await admin.delete(`/admin/tokens/${bob.token_id}`);
  await alice.release(held, 'lab/a');
  t.match(await poll, { status: 401 });
  t.same((await alice.leases()).leases, []);
});
