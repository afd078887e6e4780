import t from 'tap';
import { createLog } from '../../src/runtime/log.ts';
import { openWakeups } from '../../src/wakeups/open.ts';
import { PostgresRelay } from '../../src/wakeups/postgres-relay.ts';
import { openRedisRelay } from '../../src/wakeups/redis-relay.ts';
import { MAX_UNSENT_TOPICS } from '../../src/wakeups/send-buffer.ts';
import { EVERY_TOPIC } from '../../src/wakeups/wakeups.ts';
import { emptyDatabase } from '../support/database.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/until.ts';
import { woken } from '../support/waiting.ts';

const log = createLog({ write() {} });
const never = new AbortController().signal;

async function postgresEnd(t, { url }) {
  const heard = [];
  const relay = new PostgresRelay({ url, pauseMs: 5, wake: (topic) => heard.push(topic), log });
  await relay.open();
  t.teardown(() => relay.close());
  heard.length = 0;
  return { relay, heard };
}

async function postgresPair(t) {
  const database = await emptyDatabase(t);
  return { database, sender: await postgresEnd(t, database), listener: await postgresEnd(t, database) };
}

t.test('a wake-up between the look and the wait is kept', async (t) => {
  const wakeups = await openWakeups({}, await emptyDatabase(t), log);
  t.teardown(() => wakeups.close());
  const listener = wakeups.listen(['a', 'b']);
  wakeups.publish('b');
  await t.resolves(woken(listener.next(25_000, never)));
});

t.test('PostgreSQL carries more topics than one notification holds, each once, and none back', async (t) => {
  const { sender, listener } = await postgresPair(t);
  const topics = Array.from({ length: 3000 }, (_, index) => `lab/стенд '${index}'`);
  for (const topic of [...topics, ...topics]) sender.relay.send(topic);
  await until(() => listener.heard.length >= topics.length);
  t.same(listener.heard, topics);
  t.same(sender.heard, []);
});

for (const [what, topics] of Object.entries({
  'a topic too long to send': ['x'.repeat(9000)],
  'a topic with a line break': ['a\nb'],
  'a backlog past its limit': Array.from({ length: MAX_UNSENT_TOPICS + 10 }, (_, index) => `${index}`),
})) {
  t.test(`${what} wakes everyone`, async (t) => {
    const { sender, listener } = await postgresPair(t);
    for (const topic of topics) sender.relay.send(topic);
    await until(() => listener.heard.length);
    t.same(listener.heard, [EVERY_TOPIC]);
  });
}

const dropOldest = ({ sql }, skip) =>
  sql(
    `select pg_terminate_backend(pid, 10000) from (select pid from pg_stat_activity
       where datname = current_database() and application_name = 'leasehold wake-ups'
       order by backend_start offset $1 limit 1) chosen`,
    [skip],
  );

t.test('a sender that lost its connection sends once it is back', async (t) => {
  const { database, sender, listener } = await postgresPair(t);
  await dropOldest(database, 0);
  sender.relay.send('late');
  await until(() => listener.heard.length);
  t.same(listener.heard, ['late']);
});

t.test('a listener that lost its connection wakes every waiter, and listens again', async (t) => {
  const { database, sender, listener } = await postgresPair(t);
  await dropOldest(database, 1);
  await until(() => listener.heard.length);
  sender.relay.send('next');
  await until(() => listener.heard.length > 1);
  t.same(listener.heard, [EVERY_TOPIC, 'next']);
});

t.test('a process that stops first sends what it has gathered', async (t) => {
  const { sender, listener } = await postgresPair(t);
  sender.relay.send('last');
  await sender.relay.close();
  await until(() => listener.heard.length);
  t.same(listener.heard, ['last']);
});

t.test('Redis carries topics by itself, and again after a restart', async (t) => {
  const redis = await startRedis(t);
  const heard = new Set();
  const sender = openRedisRelay(redis.url, () => t.fail('the sender heard itself'), log);
  const listener = openRedisRelay(redis.url, (topic) => heard.add(topic), log);
  t.teardown(() => Promise.all([sender.close(), listener.close()]));
  const arrives = (topic) => until(() => sender.send(topic) ?? heard.has(topic));
  await arrives('before');
  await redis.restart();
  await arrives('after');
  t.same([...heard], ['before', 'after']);
});

for (const fault of ['kill', 'freeze']) {
  t.test(`processes start, wake each other and stop after a ${fault} of Redis`, async (t) => {
    const [redis, database] = await Promise.all([startRedis(t), emptyDatabase(t)]);
    const open = () => openWakeups({ redisUrl: redis.url }, database, log);
    const early = await open();
    await redis[fault]();
    const late = await open();
    const listener = late.listen(['seat']);
    early.publish('seat');
    await t.resolves(woken(listener.next(25_000, never)));
    await Promise.all([early.close(), late.close()]);
  });
}
