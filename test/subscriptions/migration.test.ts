import { cpSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { restoreBackup } from '../../src/db/backup.ts';
import { migrate } from '../../src/db/migrations/migrate.ts';
import { MIGRATIONS_DIRECTORY } from '../../src/db/migrations/plan.ts';
import { recover } from '../../src/recovery/recover.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { emptyDatabase } from '../support/database.ts';
import { licensedPair } from '../support/licensing.ts';
import { commandSettings } from '../support/recovery.ts';
import { startServer } from '../support/server.ts';
import { DOCUMENTS, eventFor, fetchFeed, postEvents, SECRET, subscribeUser } from './feeds.ts';

const env = { SUBSCRIPTION_SYNC_SECRET: SECRET };
const TABLES = [
  'leases',
  'subscribers',
  'subscriptions',
  'subscription_keys',
  'subscription_receipts',
  'subscription_records',
];
const contents = (database) =>
  Promise.all(TABLES.map((table) => database.sql(`select t::text from ${table} t order by 1`)));

t.test('a migration keeps subscriptions, receipts and leases, can be repeated, and its backup restores', async (t) => {
  const { server, admin, database, laptop } = await licensedPair(t, {}, env);
  await laptop.acquire();
  const reader = await subscribeUser(admin, 'reader');
  const { key } = await admin.post(`${reader.path}/reset`);
  const events = Array.from({ length: 15 }, (_, occurredAt) => eventFor(reader.key, { occurredAt }));
  await postEvents(server.url, events);
  await server.stop();
  await database.serversGone();
  const before = await contents(database);
  t.same(
    before.map((rows) => rows.length),
    [1, 1, 1, 2, 15, 10],
  );

  const migrationsDirectory = temporaryDirectory(t);
  cpSync(MIGRATIONS_DIRECTORY, migrationsDirectory, { recursive: true });
  const next = join(migrationsDirectory, '9999_next.sql');
  const options = { serviceStopped: true, backup: { directory: temporaryDirectory(t) }, migrationsDirectory };

  writeFileSync(next, 'alter table subscription_receipts disable trigger user; delete from subscription_receipts');
  await t.rejects(migrate(database.url, options), /subscription_receipts lost data/);

  writeFileSync(next, 'alter table subscription_receipts alter subscriber_id type numeric');
  const report = await migrate(database.url, options);
  t.same(report.applied, ['9999_next.sql']);
  t.same(await migrate(database.url, options), { applied: [] });
  t.same(await contents(database), before);
  t.equal(statSync(report.backup).mode & 0o777, 0o600);
  t.notOk(JSON.stringify(report).includes(key));

  const restored = await emptyDatabase(t);
  await restoreBackup(restored.url, report.backup);
  t.same(await contents(restored), before);
  await recover(restored.url, commandSettings(t, restored));
  const recovered = await contents(restored);
  const { url } = await startServer(t, { database: restored, env });
  t.equal((await postEvents(url, events)).acknowledged.length, 15);
  t.same(await contents(restored), recovered, 'the restored receipts still stop repeats');
  t.equal((await fetchFeed(url, key)).text, DOCUMENTS.v2);
});
