import t from 'tap';
import { Overloaded } from '../../src/basics/refusals.ts';
import { Batcher, LOCKED } from '../../src/db/batcher.ts';

const batcherOf = (run) => new Batcher({ run, maxBatch: 3, maxPending: 10, maxLockWaitMs: 30 });

t.test('the next batch is whatever arrived while the last one ran', async (t) => {
  const batches = [];
  let late;
  const batcher = batcherOf(async (requests) => {
    batches.push(requests);
    late ??= [2, 3, 4, 5].map((n) => batcher.submit(n));
    return requests.map((n) => n * 10);
  });
  t.same([await batcher.submit(1), ...(await Promise.all(late))], [10, 20, 30, 40, 50]);
  t.same(batches, [[1], [2, 3, 4], [5]]);
});

t.test('a crowd is served as two halves, and a handful as one batch', async (t) => {
  const sizes = [];
  const run = async (requests) => sizes.push(requests.length) && requests;
  const batcher = new Batcher({ run, maxBatch: 128, maxPending: 1000, maxLockWaitMs: 30 });
  for (const count of [100, 32]) await Promise.all(Array.from({ length: count }, (_, n) => batcher.submit(n)));
  t.same(sizes, [50, 50, 32]);
});

t.test('a request whose row stays locked is given up as overloaded, and holds up no other', async (t) => {
  const batcher = batcherOf(async (requests) => requests.map((name) => (name === 'held' ? LOCKED : name)));
  const held = batcher.submit('held').catch((error) => error);
  t.equal(await batcher.submit('free'), 'free');
  t.type(await held, Overloaded);
  t.equal(batcher.pending, 0);
});

t.test('a batch whose outcome is unknown is never run again', async (t) => {
  let runs = 0;
  const batcher = batcherOf(async (requests) => {
    if (++runs === 1) throw new Error('The connection was lost');
    return requests;
  });
  await Promise.all([1, 2].map((n) => t.rejects(batcher.submit(n), /lost/)));
  t.equal(await batcher.submit(3), 3);
  t.same([runs, batcher.pending], [2, 0]);
});
