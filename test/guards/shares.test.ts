import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { FairQueue } from '../../src/basics/fair-queue.ts';
import { FairSlots } from '../../src/basics/fair-slots.ts';
import { Quota } from '../../src/basics/quota.ts';
import { Overloaded } from '../../src/basics/refusals.ts';
import { FLOOD_OF_INVALID } from '../../src/http/shares.ts';
import { STUCK_MS, TransactionShares } from '../../src/http/transaction-shares.ts';
import { jobAwaiter, MAX_JOB_WAITS } from '../../src/jobs/waiting.ts';
import { apiAs } from '../support/api.ts';
import { openLab } from '../support/lab.ts';
import { licensedPair } from '../support/licensing.ts';
import { lockWaiters } from '../support/locks.ts';
import { until } from '../support/until.ts';
import { looks } from '../support/waiting.ts';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
/** An item's first letter names its caller. */
const pushAll = (queue, items) => items.split(' ').map((item) => queue.push(item[0], item));
const drain = (queue) => times(queue.size, () => queue.shift()).join(' ');

t.test('callers take turns in a queue, and one that was not served lately goes first', async (t) => {
  let now = 0;
  t.capture(performance, 'now', () => now);
  const queue = new FairQueue(100);
  pushAll(queue, 'a1 a2 a3 b1 b2 c1');
  t.equal(drain(queue), 'a1 b1 c1 a2 b2 a3');
  const later = new FairQueue(100);
  pushAll(later, 'a1 b1 c1 d1');
  drain(later);
  pushAll(later, 'a2 b2 v1 w1 x1 y1 z1');
  t.equal(drain(later), 'v1 w1 x1 a2 y1 z1 b2', 'and leaves the others every fourth turn');
  now += 2000;
  pushAll(later, 'a3 b3 c3');
  now += 200;
  pushAll(later, 'v2');
  t.equal(drain(later), 'a3 v2 b3 c3', 'a burst that still waits is passed too');
});

t.test('a full queue refuses only a caller that has its share, up to a bound for all', async (t) => {
  const queue = new FairQueue(4);
  t.same(pushAll(queue, 'a1 a2 a3 a4 a5 b1 b2 b3'), [true, true, true, true, false, true, true, false]);
  t.equal(times(20, (n) => queue.push(`other${n}`, n)).filter(Boolean).length, 16 - 6);
  queue.shift();
  t.same([queue.push('other19', 0), queue.push('new', 0)], [false, true], 'whose last places are for newcomers');
});

t.test('a caller holds no more of a quota than it leaves free', async (t) => {
  const quota = new Quota(16);
  const takeAll = (caller) => times(16, () => quota.take(caller)).filter(Boolean).length;
  t.same(['a', 'b', 'c', 'd', 'e', 'f'].map(takeAll), [8, 4, 2, 1, 1, 0]);
  quota.give('a', 8);
  t.same([quota.take('f', 9), quota.take('f', 8), quota.used], [false, true, 16]);
});

t.test('a task that waits too long for a slot is refused, and never runs', async (t) => {
  const slots = new FairSlots({ slots: 1, maxWaiting: 9, maxWaitMs: 1 });
  let end;
  const first = slots.run('a', () => new Promise((resolve) => (end = resolve)));
  t.type(await slots.run('b', t.fail).catch((error) => error), Overloaded);
  end();
  await first;
  t.equal(await slots.run('b', async () => 'ran'), 'ran');
});

t.test("a token's transactions", async (t) => {
  let now = 0;
  t.capture(performance, 'now', () => now);
  /** Starts 200 transactions of one token. `end` ends the oldest, `ms` from now. */
  function flood(shares) {
    const running = [];
    times(200, () => shares.run('flood', () => new Promise((resolve) => running.push(resolve))));
    const end = (ms) => {
      now += ms;
      running.shift()();
      return nextTurn();
    };
    const finish = async () => {
      while (running.length > 0) await end(0);
    };
    return { running, end, finish };
  }

  const alone = flood(new TransactionShares());
  await alone.end(1000);
  t.equal(alone.running.length, 8, 'take all but one slot while it is alone, however slow');
  await alone.finish();

  const shares = new TransactionShares();
  await shares.run('other', async () => {});
  const { running, end, finish } = flood(shares);
  for (let count = 0; count < 40; count++) await end(1);
  t.equal(running.length, 8, 'and beside another token while they are quick');
  t.equal(await shares.run('other', async () => 'served'), 'served');
  for (let count = 0; count < 10; count++) await end(100);
  t.equal(running.length, 1, 'but run one at a time once they are slow');
  await until(() => running.length === 2);
  t.pass(`unless none has ended for ${STUCK_MS} ms`);
  await finish();
});

t.test("one member's calls that wait for a lock leave the pool to another", async (t) => {
  const { database, alice, bob } = await openLab(t);
  const free = await database.hold('lock table runs in share mode');
  const stuck = times(30, (n) => alice.tryAcquire(`lab/${n}`));
  await until(() => lockWaiters(database));
  t.same((await bob.leases()).leases, []);
  await free();
  t.has(await Promise.all(stuck), Array(30).fill({ status: 200 }));
});

t.test('during a flood of forged heartbeats, none reaches a batch, and a real one is served', async (t) => {
  const { server, laptop } = await licensedPair(t);
  const lease = await laptop.acquire();
  const forge = (n) => apiAs(server.url, `forged${n}`).send('POST', '/auth/leases/heartbeat', laptop.claim(lease));
  await Promise.all(times(2 * FLOOD_OF_INVALID + 1, forge));
  const before = await looks(server);
  t.has(await Promise.all(times(10, forge)), Array(10).fill({ status: 401, error: 'invalid_token' }));
  t.has(await laptop.tryHeartbeat(lease), { status: 200 });
  t.equal(await looks(server), before + 1);
});

t.test("one token's waits for jobs take half of the places at most", async (t) => {
  let wake;
  const woken = new Promise((resolve) => (wake = resolve));
  const awaitJob = jobAwaiter({ wakeups: { listen: () => ({ close() {} }) } });
  const { signal } = new AbortController();
  const wait = (tokenHash, seconds) =>
    awaitJob({ tokenHash, signal: () => signal, transact: () => woken }, 'job_1', seconds);
  const waits = times(MAX_JOB_WAITS / 2, () => wait('a', 25));
  t.has(await wait('a', 25), { error: 'overloaded' });
  waits.push(wait('b', 25), wait('a', 0));
  wake({ status: 'succeeded' });
  t.ok((await Promise.all(waits)).every(({ status }) => status === 'succeeded'));
  t.has(await wait('a', 25), { status: 'succeeded' });
});
