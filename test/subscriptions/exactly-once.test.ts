import { deepStrictEqual } from 'node:assert';
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { startServer } from '../support/server.ts';
import { eventFor, postEvents, receiptIds, SECRET, startFeeds, subscribe, subscribeUser } from './feeds.ts';

const SUBSCRIBERS = 4;
const STRANGER = SUBSCRIBERS;

async function twoServers(t) {
  const first = await startFeeds(t);
  const second = await startServer(t, { database: first.database, env: { SUBSCRIPTION_SYNC_SECRET: SECRET } });
  return { ...first, urls: [first.url, second.url] };
}

/** Few distinct times, so that ids often have to break a tie. */
const fetches = fc.array(fc.record({ owner: fc.nat(STRANGER), oldKey: fc.boolean(), occurredAt: fc.nat(12) }), {
  minLength: 1,
  maxLength: 90,
  size: 'max',
});

/** Each sender has its own choice of the events, in its own order and with repeats, cut into batches of its own size. */
const scenarios = fetches.chain((all) =>
  fc.record({
    all: fc.constant(all),
    senders: fc.array(
      fc.record({
        server: fc.nat(1),
        picks: fc.array(fc.nat(all.length - 1), { maxLength: 150, size: 'max' }),
        batchSize: fc.integer({ min: 8, max: 100 }),
      }),
      { minLength: 2, maxLength: 6 },
    ),
  }),
);

function latestTen(events) {
  const newestFirst = (a, b) => b.occurredAt - a.occurredAt || (a.eventId < b.eventId ? 1 : -1);
  return events
    .toSorted(newestFirst)
    .slice(0, 10)
    .map((event) => event.eventId);
}

t.test('however events are reordered, repeated, split and raced, receipts and records equal the model', async (t) => {
  const { admin, database, urls } = await twoServers(t);
  const receipts = [];

  const property = fc.asyncProperty(scenarios, async ({ all, senders }) => {
    const subscribers = await Promise.all(
      Array.from({ length: SUBSCRIBERS }, async () => {
        const made = await subscribe(admin, { label: randomUUID() });
        return { ...made, newKey: (await admin.post(`${made.path}/reset`)).key };
      }),
    );
    const events = all.map(({ owner, oldKey, occurredAt }) =>
      eventFor(subscribers[owner]?.[oldKey ? 'key' : 'newKey'] ?? 'never issued', { occurredAt }),
    );
    const sentBy = (picks, isOwner) => [...new Set(picks)].filter((n) => isOwner(all[n].owner)).map((n) => events[n]);
    const knownIds = (picks) => sentBy(picks, (owner) => owner !== STRANGER).map((event) => event.eventId);

    const answers = await Promise.all(
      senders.flatMap(({ server, picks, batchSize }) =>
        Array.from({ length: Math.ceil(picks.length / batchSize) }, async (_, n) => {
          const batch = picks.slice(n * batchSize, (n + 1) * batchSize);
          return [
            await postEvents(
              urls[server],
              batch.map((pick) => events[pick]),
            ),
            knownIds(batch),
          ];
        }),
      ),
    );
    for (const [answer, acknowledged] of answers) deepStrictEqual(answer, { status: 200, acknowledged });

    const sent = senders.flatMap(({ picks }) => picks);
    receipts.push(...knownIds(sent));
    deepStrictEqual(await receiptIds(database), receipts.sort());
    for (const [index, subscriber] of subscribers.entries()) {
      const recorded = (await subscriber.records()).map((record) => record.event_id);
      deepStrictEqual(recorded, latestTen(sentBy(sent, (owner) => owner === index)));
    }
  });
  await t.resolves(fc.assert(property, { seed: 5, numRuns: 25, endOnFailure: true }));
});

t.test('batches that give the same ids to different subscribers, in opposite orders, have one winner', async (t) => {
  const { admin, kiosk, urls } = await twoServers(t);
  const other = await subscribe(admin, { label: 'other' });
  for (let round = 0; round < 20; round++) {
    const ours = Array.from({ length: 100 }, () => eventFor(kiosk.key));
    const theirs = ours.map(({ eventId }) => eventFor(other.key, { eventId })).reverse();
    const answers = await Promise.all([postEvents(urls[0], ours), postEvents(urls[1], theirs)]);
    t.same(answers.map(({ status }) => status).sort(), [200, 400]);
  }
});

t.test('batches race resets and deletions without a deadlock, and leave no record of a deleted user', async (t) => {
  const { admin, database, urls } = await twoServers(t);
  const users = await Promise.all(Array.from({ length: 12 }, (_, n) => subscribeUser(admin, `reader-${n}`)));
  for (const user of users) {
    const answers = await Promise.all([
      postEvents(
        urls[0],
        users.map(({ key }) => eventFor(key)),
      ),
      admin.send('POST', `${user.path}/reset`),
      admin.send('DELETE', user.recordsPath),
      admin.send('DELETE', `/admin/users/${user.user_id}`),
      postEvents(urls[1], users.map(({ key }) => eventFor(key)).reverse()),
    ]);
    t.same(
      answers.filter(({ status }) => status !== 200 && status !== 404),
      [],
    );
  }
  t.equal((await receiptIds(database)).length, 2 * users.length ** 2);
  t.same(await database.sql('select from subscription_records'), []);
});
