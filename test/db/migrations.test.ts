import { execFileSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { writeBackup } from '../../src/db/backup.ts';
import { newestTools } from '../../src/db/cluster/binaries.ts';
import { migrate, rehearse } from '../../src/db/migrations/migrate.ts';
import { MIGRATIONS_DIRECTORY } from '../../src/db/migrations/plan.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { emptyDatabase, migratedDatabase } from '../support/database.ts';

/** A database with one lease, and pending migrations of which the first makes the table `notes`. */
async function upgrade(t, lastMigration = '') {
  const database = await migratedDatabase(t);
  await database.sql(`insert into leases (key, generation) values ('a', 7)`);
  const directory = temporaryDirectory(t);
  cpSync(MIGRATIONS_DIRECTORY, directory, { recursive: true });
  writeFileSync(join(directory, '9000_notes.sql'), 'create table notes ()');
  writeFileSync(join(directory, '9001_last.sql'), lastMigration);
  return {
    url: database.url,
    directory,
    apply: (backup = { directory }) =>
      migrate(database.url, { serviceStopped: true, backup, migrationsDirectory: directory }),
    async isUntouched() {
      const [{ notes, generation }] = await database.sql(
        `select to_regclass('notes') as notes, generation from leases`,
      );
      return notes === null && generation === '7';
    },
  };
}

t.test('a migration that fails on the real data is caught in rehearsal, and changes nothing if applied', async (t) => {
  const { url, directory, apply, isUntouched } = await upgrade(t, 'alter table leases add check (generation < 5)');
  await t.rejects(rehearse(url, directory), /9001_last.sql failed/);
  await t.rejects(apply(), /9001_last.sql failed.*Nothing was changed/);
  t.ok(await isUntouched());
});

t.test('a migration that loses a lease, a generation or a guard fails the integrity check', async (t) => {
  const unguarded = (sql) => `alter table leases disable trigger user; ${sql}; alter table leases enable trigger user`;
  for (const sql of [
    unguarded('delete from leases'),
    unguarded('update leases set generation = 1'),
    'drop table tombstones',
    'alter table leases add check (generation < 5) not valid',
  ]) {
    const { apply, isUntouched } = await upgrade(t, sql);
    await t.rejects(apply(), /integrity: failed/, sql);
    t.ok(await isUntouched());
  }
});

t.test('a backup that is missing, cut short or of something else is refused', async (t) => {
  const { url, directory, apply, isUntouched } = await upgrade(t);
  const cutShort = await writeBackup(url, directory);
  truncateSync(cutShort, statSync(cutShort).size - 40);
  const foreign = join(directory, 'foreign.dump');
  execFileSync(join(newestTools().directory, 'pg_dump'), ['-Fc', `--file=${foreign}`, (await emptyDatabase(t)).url]);
  for (const existingFile of [join(directory, 'none'), join(directory, '9000_notes.sql'), cutShort, foreign]) {
    await t.rejects(apply({ existingFile }), /cannot be read as a backup|not a backup/);
  }
  t.ok(await isUntouched());
});

t.test('an applied migration may change its line endings, and nothing else', async (t) => {
  const { directory, apply } = await upgrade(t);
  const path = join(directory, '0001_core.sql');
  writeFileSync(path, readFileSync(path, 'utf8').replaceAll('\n', '\r\n'));
  t.same((await apply()).applied, ['9000_notes.sql', '9001_last.sql']);
  appendFileSync(path, 'select 1;');
  await t.rejects(apply(), /0001_core.sql has changed/);
});

t.test("a job queue's schema from a later release is refused", async (t) => {
  const database = await migratedDatabase(t);
  await database.sql('update leasehold_tasks.version set version = version + 1');
  await t.rejects(rehearse(database.url), /newer than this Leasehold knows \(pg-boss/);
});
