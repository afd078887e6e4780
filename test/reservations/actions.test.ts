/** The seam for modules above reservations, through the smallest such module: a pool of keys. */
import t from 'tap';
import { Database } from '../../src/db/database.ts';
import { changeWithdrawals, findJobStop } from '../../src/reservations/closures.ts';
import { startRun } from '../../src/reservations/start.ts';
import { verifyActions } from '../../src/reservations/verify/actions.ts';
import { pollRun } from '../../src/reservations/waiting.ts';
import { createLog } from '../../src/runtime/log.ts';
import { Wakeups } from '../../src/wakeups/wakeups.ts';
import { mismatches, stoppedLab, unavailable } from '../support/lab.ts';

const PATIENT = { wait_seconds: 600 };

async function openPool(t) {
  const lab = await stoppedLab(t);
  const db = new Database({ url: lab.database.url, log: createLog({ write() {} }), connections: 2 });
  t.teardown(() => db.close());
  const pool = { members: ['a', 'b'] };
  const interpreter = {
    knows: (name) => name === 'take',
    inputs: async () => ({ ...pool }),
    script: async (_, { parameters: { count, also }, inputs }) => ({
      space: 'lab/',
      prefixes: ['lab/'],
      keys: also,
      intend: () => ({ choice: { count, also, sets: inputs.members.map((name) => [`lab/${name}/dut`]) } }),
    }),
    describe: async (_, __, run) => ({ taken: run.leases.map(({ key }) => key).join() }),
  };
  const desk = { wakeups: new Wakeups(), interpreters: [interpreter] };
  const callerOf = ({ user_id }) => ({ userId: user_id, scopes: ['reservations'] });
  const start = (user, order) => db.transaction((tx) => startRun(tx, desk, callerOf(user), order));
  const callOf = (user) => ({
    authenticate: async () => callerOf(user),
    transact: (work) => db.transaction((tx) => work(tx, callerOf(user))),
    signal: () => new AbortController().signal,
  });
  return {
    ...lab,
    db,
    desk,
    pool,
    start,
    take: (user, parameters, options?) => start(user, { name: 'take', parameters, ...options }),
    poll: (user, run, seconds = 0) => pollRun(desk, callOf(user), run.run_id, seconds),
    withdraw: (withdraw, restore = []) =>
      db.transaction((tx) => changeWithdrawals(tx, desk.wakeups, { space: 'lab/', withdraw, restore, reason: 'gone' })),
  };
}

t.test('a choice queues for every set, takes the first to be free and can be derived again', async (t) => {
  const { alice, bob, carol, take, poll, db, desk, database } = await openPool(t);
  const [a, b] = [await alice.acquire('lab/a/dut'), await alice.acquire('lab/b/dut')];
  const waiter = await take(bob, { count: 1, also: ['timed/meter'] }, PATIENT);
  await alice.release(b, 'lab/b/dut');
  for (const key of ['lab/b/dut', 'timed/meter']) t.match(await carol.tryAcquire(key), unavailable('queued'));
  t.match(await poll(bob, waiter), { taken: 'timed/meter,lab/b/dut', lease_context: { leases: { length: 1 } } });
  await alice.release(a, 'lab/a/dut');
  t.match(await take(carol, { count: 2 }), { fields: { reason: 'held' } });
  t.match(await take(carol, { count: 1 }), { taken: 'lab/a/dut' });
  t.match(await verifyActions(db, desk, ''), { actions: 2, mismatches: { length: 0 } });
  await database.sql("update runs set requests = '[]' where id = $1", [waiter.run_id]);
  t.match((await verifyActions(db, desk, '')).mismatches, [{ subject: waiter.run_id }]);
});

t.test("a waiter follows a change in its action's inputs", async (t) => {
  const { alice, bob, carol, take, poll, pool } = await openPool(t);
  const held = await alice.acquire(['lab/a/dut', 'lab/b/dut', 'lab/c/dut']);
  const waiter = await take(bob, { count: 1 }, PATIENT);
  pool.members = ['c'];
  await poll(bob, waiter);
  await alice.release(held, ['lab/a/dut', 'lab/c/dut']);
  t.match(await carol.acquire('lab/a/dut'), { status: 'done' });
  t.match(await carol.tryAcquire('lab/c/dut'), unavailable('queued'));
  t.match(await poll(bob, waiter), { taken: 'lab/c/dut' });
});

t.test('a waiter for thousands of keys looks less often, unless it is woken', async (t) => {
  const { alice, bob, take, poll, pool, desk } = await openPool(t);
  pool.members = Array.from({ length: 2000 }, (_, n) => `m${n}`);
  await alice.acquire('lab/m0/dut');
  const waiter = await take(bob, { count: 2000 }, PATIENT);
  desk.wakeups.subscribe = () => ({ next: (ms) => Promise.reject(new Error(`paused for ${ms} ms`)), close() {} });
  await t.rejects(poll(bob, waiter, 600), /paused for 4000 ms/);
});

t.test('a prefix that is kept for its owner admits nobody else, whose wait then does not count', async (t) => {
  const { alice, bob, carol, admin, start, db } = await openPool(t);
  const close = { requests: [{ op: 'close', prefix: 'lab/a/', reason: 'new cables', stop_jobs: true }] };
  await alice.register('lab/a/');
  const held = await bob.acquire('lab/a/dut');
  const waiter = await carol.acquire('lab/a/dut', PATIENT);
  t.match(await start(bob, close), { fields: { reason: 'not_owner' } });
  await start(alice, close);
  const stopFor = ({ user_id }) => findJobStop(db, ['lab/a/dut'], { userId: user_id, admin: false });
  t.same([await stopFor(bob), await stopFor(alice)], [{ prefix: 'lab/a/', reason: 'new cables' }, undefined]);
  await bob.release(held, 'lab/a/dut');
  t.match(await bob.tryAcquire('lab/a/dut', PATIENT), { ...unavailable('closed'), detail: /new cables/ });
  t.match(await carol.poll(waiter), { status: 'waiting' });
  for (const user of [alice, admin]) await user.release(await user.acquire('lab/a/dut'), 'lab/a/dut');
  t.same(await mismatches(admin), []);
  await start(alice, { requests: [{ op: 'reopen', prefix: 'lab/a/' }] });
  t.match(await carol.poll(waiter), { status: 'done' });
});

t.test('a withdrawal keeps the holder, ends the waits and admits nobody until it is undone', async (t) => {
  const { alice, bob, admin, withdraw } = await openPool(t);
  const held = await alice.acquire('lab/a/dut');
  const waiter = await bob.acquire('lab/a/dut', PATIENT);
  await withdraw(['lab/a/']);
  t.match(await bob.poll(waiter), { status: 'cancelled', detail: /closed/ });
  await alice.release(held, 'lab/a/dut');
  t.match(await admin.tryAcquire('lab/a/dut'), unavailable('closed'));
  await withdraw([], ['lab/a/']);
  t.match(await bob.acquire('lab/a/dut'), { status: 'done' });
});
