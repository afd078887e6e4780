import t from 'tap';
import { INVENTORY, openBedLab } from '../../beds/bed-lab.ts';
import { openTour } from '../../reservations/lab-tour.ts';
import { BUSY_BED, IDLE_BED, longHistory } from '../../reservations/long-history.ts';
import { SECRET } from '../../subscriptions/feeds.ts';

const GROWTH = 10_000;

/** The tables and indexes from which the server read more than `most` rows. A connection reports that when it ends. */
async function readBeyond({ server, database }, most) {
  await server.stop();
  await database.serversGone();
  return database.sql(`
    select relname as name, seq_tup_read as rows from pg_stat_user_tables where seq_tup_read > ${most}
    union select indexrelname, idx_tup_read from pg_stat_user_indexes where idx_tup_read > ${most}`);
}

const openLab = (t) => openBedLab(t, INVENTORY, { env: { SUBSCRIPTION_SYNC_SECRET: SECRET } });

t.test('plans made while the tables were tiny read no more rows once they have grown', async (t) => {
  const lab = await openLab(t);
  const tour = await openTour(t, lab);
  await tour.change();
  await lab.database.sql('vacuum analyze');
  // PostgreSQL settles on a plan at a statement's sixth use on a connection.
  for (let round = 0; round < 4; round++) await tour.change();
  await lab.database.sql(longHistory(GROWTH, { subscriberCount: GROWTH }));
  await tour.change();
  t.same(await readBeyond(lab, GROWTH / 2), []);
});

t.test('no list reads through a long history, whatever its filter and page', async (t) => {
  const lab = await openLab(t);
  await lab.database.sql(longHistory(GROWTH, { earlyUserId: lab.alice.user_id }));
  await lab.database.sql('vacuum analyze');
  await (await openTour(t, lab)).read();
  t.same(await readBeyond(lab, GROWTH), []);
});

t.test('plans made while the queue was short read each key of a long one only a few times', async (t) => {
  const [waiters, keysOfEach] = [20, 100];
  const lab = await openLab(t);
  const { alice, bob, database } = lab;
  const sets = [0, 1].map((set) => Array.from({ length: keysOfEach }, (_, n) => `lab/${n}/${set}`));
  const queue = (keys) => bob.acquire(keys, { wait_seconds: 600 });
  await alice.acquire([...sets.flat(), 'lab/one']);
  await queue('lab/one');
  await database.sql('vacuum analyze');
  for (let n = 0; n < waiters; n++) t.match(await queue(sets[n % 2]), { position: 1 + Math.floor(n / 2) });
  t.match(await queue(['lab/one', 'lab/7/1']), { position: 2 + waiters / 2 });
  // Each waiter reads the wants of those ahead of it once, to learn that its keys are queued.
  t.same(await readBeyond(lab, waiters * waiters * keysOfEach), []);
});

t.test('a long history is listed whole and in order under any prefix, and replays in linear work', async (t) => {
  const size = 6000;
  const lab = await openLab(t);
  await lab.database.sql(longHistory(size));
  for (const prefix of [
    'old/',
    'old/77',
    'lab/3',
    'old/1',
    'ol',
    'bed/',
    `bed/${BUSY_BED}/`,
    `bed/${IDLE_BED}/`,
    'none/',
  ]) {
    const listed = [];
    for (let cursor = '&limit=20'; cursor; ) {
      const { entries, next_cursor } = await lab.admin.get(`/leases/history?prefix=${prefix}${cursor}`);
      listed.push(...entries.map(({ entry }) => entry));
      cursor = next_cursor && `&limit=1000&cursor=${next_cursor}`;
    }
    const stored = await lab.database.sql(
      'select id::int from action_log where starts_with(subject, $1) order by 1 desc',
      [prefix],
    );
    t.equal(listed.join(), stored.map(({ id }) => id).join(), prefix);
  }
  t.match(await lab.verify(), { entries: 2 * size, mismatches: { length: 0 } });
  t.same(await readBeyond(lab, 30 * size), []);
});
