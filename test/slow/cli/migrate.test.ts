import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { restoreBackup } from '../../../src/db/backup.ts';
import { apiAs } from '../../support/api.ts';
import { runCli, startCli, startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { emptyDatabase } from '../../support/database.ts';
import { device, licensedPair } from '../../support/licensing.ts';
import { nextRelease } from '../../support/release.ts';
import { startServer } from '../../support/server.ts';

const NOTES = { '9000_notes.sql': 'alter table leases add column note text' };
const hasNotes = async (database) =>
  (await database.sql(`select from pg_attribute where attrelid = 'leases'::regclass and attname = 'note'`)).length > 0;

t.test('serve leaves an empty database alone, and migrate --apply sets it up', async (t) => {
  const database = await emptyDatabase(t);
  const env = { DATABASE_URL: database.url, PORT: '0' };
  t.match(await runCli(t, ['serve'], env), { code: 1, stderr: /Run: leasehold migrate --apply\n$/ });
  t.same(await database.sql('select relname from pg_stat_user_tables'), []);
  t.match(await runCli(t, ['migrate', '--apply'], env), { code: 0, stdout: /0001_core.*integrity: ok\n$/s });
  t.equal((await fetch(`${(await startServer(t, { database })).url}/readyz`)).status, 200);
});

t.test('an upgrade is rehearsed live, applied once stopped, and undone by its backup', async (t) => {
  const { server, database, laptop, customer } = await licensedPair(t);
  const lease = await laptop.acquire();
  const env = { DATABASE_URL: database.url, PORT: '0', LEASEHOLD_DATA_DIR: temporaryDirectory(t) };
  const release = nextRelease(t, NOTES);
  const run = (...args) => startCli(t, args, env, release).exited;
  const apply = () => run('migrate', '--apply', '--service-stopped');

  t.match(await run('serve'), { code: 1, stderr: /9000_notes.sql.*migrate --apply --service-stopped/ });
  // The migration itself could not get past this writer.
  const commit = await database.hold('update leases set seen_at = seen_at');
  t.match(await run('migrate'), { code: 0, stdout: /^rehearsed: 9000_notes.sql\nintegrity: ok\n/ });
  await commit();
  t.match(await run('migrate', '--apply'), { code: 1, stderr: /add --service-stopped/ });
  t.match(await apply(), { code: 1, stderr: /still connected/ });
  t.notOk(await hasNotes(database));

  await server.stop();
  const [, backup] = /^applied: 9000_notes.sql\nbackup: (.+)\nintegrity: ok\n$/.exec((await apply()).stdout);
  t.ok(await hasNotes(database));
  t.equal(statSync(backup).mode & 0o777, 0o600);
  t.match(await apply(), { code: 0, stdout: /Nothing was changed/ });
  t.match(await runCli(t, ['serve'], env), { code: 1, stderr: /newer than this Leasehold knows.*Run: / });

  const restored = await emptyDatabase(t);
  await restoreBackup(restored.url, backup);
  t.has(await restored.sql('select lease_id from leases'), [{ lease_id: lease.lease_id }]);
  t.has(await runCli(t, ['recover'], { DATABASE_URL: restored.url }), { code: 0 });
  const old = await startServer(t, { database: restored });
  const again = device(apiAs(old.url, customer.token), laptop.authorization_id, laptop.device_id);
  t.has(await again.tryAcquire(), { error: 'lease_conflict' });

  await old.stop();
  env.DATABASE_URL = restored.url;
  const { stdout } = await run('migrate', '--apply', '--service-stopped', '--backup', backup);
  t.match(stdout, `backup: ${backup}\n`, 'a backup that was taken beforehand is accepted');
  t.equal(readdirSync(join(env.LEASEHOLD_DATA_DIR, 'backups')).length, 1);
});

t.test('serve upgrades the private cluster by itself, backup first', async (t) => {
  const env = { LEASEHOLD_DATA_DIR: temporaryDirectory(t) };
  t.has(await runCli(t, ['migrate', '--apply'], env), { code: 0 });
  const { printed } = await startServeProcess(t, env, [], nextRelease(t, NOTES));
  const [line] = await printed(/\{.*The database was migrated.*\}/);
  const backups = join(env.LEASEHOLD_DATA_DIR, 'backups');
  const backup = join(backups, readdirSync(backups)[0]);
  t.has(JSON.parse(line), { applied: ['9000_notes.sql'], backup, integrity: 'ok' });
});
