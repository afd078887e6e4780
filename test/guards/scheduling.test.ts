import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Overloaded } from '../../src/basics/refusals.ts';
import { Batcher, MAX_BATCHES_IN_FLIGHT, STALL_MS } from '../../src/db/batcher.ts';
import { Throttle } from '../../src/http/throttle.ts';
import { until } from '../support/until.ts';

const numbered = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
const batcherOf = (run) =>
  new Batcher({ run, maxBatch: 8, maxPending: 20, maxLockWaitMs: 0, isUrgent: (name) => name.startsWith('u') });

t.test('a throttle starts a few tasks in each turn, in order, and takes none past its bound', async (t) => {
  const throttle = new Throttle({ perTurn: 2, maxWaiting: 3 });
  const ran = [];
  const joined = [1, 2, 3, 4, 5, 6].map((n) => throttle.run('a', () => ran.push(n)));
  t.same(joined, [true, true, true, true, true, false]);
  t.same(ran, [1, 2]);
  await nextTurn();
  throttle.run('a', () => ran.push(7));
  t.same(ran, [1, 2, 3, 4]);
  await nextTurn();
  t.same(ran, [1, 2, 3, 4, 5, 7]);
});

t.test('urgent requests pass a backlog, leave it an eighth of each batch, and have places of their own', async (t) => {
  const batches = [];
  const batcher = batcherOf(async (names) => batches.push(names.join(' ')) && names);
  const ordinary = numbered('o', 28).map((name) => batcher.submit(name));
  const refused = batcher.submit('o28').catch((error) => error);
  await Promise.all([...ordinary, ...numbered('u', 9).map((name) => batcher.submit(name))]);
  t.type(await refused, Overloaded);
  t.same(batches.slice(1, 3), ['u0 u1 u2 u3 u4 u5 u6 o8', 'u7 u8 o9 o10 o11 o12 o13 o14']);
});

t.test("a request passes another caller's backlog, though that is full", async (t) => {
  const batches = [];
  const run = async (names) => batches.push(names.join(' ')) && names;
  const batcher = new Batcher({ run, maxBatch: 2, maxPending: 4, callerOf: (name) => name[0] });
  const answers = await Promise.allSettled([...numbered('a', 7), 'b0'].map((name) => batcher.submit(name)));
  t.same(batches, ['a0 a1', 'a2 b0', 'a3 a4', 'a5']);
  t.type(answers[6].reason, Overloaded);
});

t.test('a batch that hangs is overtaken, and afterwards one batch runs at a time again', async (t) => {
  let wake;
  let [running, most] = [0, 0];
  const batcher = batcherOf(async (names) => {
    if (names[0] === 'hung') return new Promise((resolve) => (wake = () => resolve(names)));
    most = Math.max(most, ++running);
    await nextTurn();
    running--;
    return names;
  });
  const hung = batcher.submit('hung');
  await until(() => wake);
  const next = batcher.submit('next');
  await until(() => batcher.pending === 1);
  t.equal(await next, 'next');
  const backlog = numbered('o', 19).map((name) => batcher.submit(name));
  await nextTurn();
  wake();
  await Promise.all([hung, ...backlog]);
  t.same([most, batcher.overtaken, batcher.pending], [1, 1, 0]);
});

t.test('no more than three batches hang at once, and the next starts when one of them ends', async (t) => {
  const ends = [];
  const batcher = batcherOf((names) => new Promise((resolve) => ends.push(() => resolve(names))));
  for (let count = 1; count <= MAX_BATCHES_IN_FLIGHT; count++) {
    void batcher.submit('hung');
    await until(() => ends.length === count);
  }
  const last = batcher.submit('last');
  await sleep(1.2 * STALL_MS);
  t.equal(ends.length, MAX_BATCHES_IN_FLIGHT);
  ends[0]();
  (await until(() => ends[MAX_BATCHES_IN_FLIGHT]))();
  t.equal(await last, 'last');
});
