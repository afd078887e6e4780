import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { dumpSchema, SCHEMA_FILE } from '../../../scripts/docs/schema.ts';
import { restoreBackup, writeBackup } from '../../../src/db/backup.ts';
import { newestTools } from '../../../src/db/cluster/binaries.ts';
import { migrate, rehearse } from '../../../src/db/migrations/migrate.ts';
import { INVOICES, QUEUE, SAME_NAMES, sharedDatabase } from '../../db/neighbour.ts';
import { BACKUP, loadDatabase } from '../../release/fixture.ts';
import { runCli, temporaryDirectory } from '../../support/cli.ts';
import { migratedDatabase } from '../../support/database.ts';
import { startServer } from '../../support/server.ts';

const tool = (name, ...args) => execFileSync(join(newestTools().directory, name), args, { encoding: 'utf8' });
const upgrade = (t, { url }) => migrate(url, { serviceStopped: true, backup: { directory: temporaryDirectory(t) } });
const recoverFrom = (t, file, { url }) => runCli(t, ['recover', '--from', file], { DATABASE_URL: url });

/** All that is outside our schemas. */
const theirs = ({ url }) =>
  tool('pg_dump', '--exclude-schema=leasehold*', url.replace(/\w+@/, 'leasehold@')).replace(
    /^\\(un)?restrict .*/gm,
    '',
  );

async function crowdedDatabase(t) {
  const database = await sharedDatabase(t);
  await database.sql(INVOICES + SAME_NAMES);
  return { ...database, before: theirs(database) };
}

t.test(
  'beside another application, Leasehold is set up, served, backed up and restored in closed schemas',
  async (t) => {
    const [database, target] = [await crowdedDatabase(t), await crowdedDatabase(t)];
    await upgrade(t, database);
    const { admin } = await startServer(t, { database });
    const { name } = await admin.post('/admin/users', { name: 'alice', role: 'member' });
    await database.sql(`
    create function public.audit() returns trigger language plpgsql as $$ begin return null; end $$;
    create trigger audit after insert on leasehold.users execute function public.audit();
    create policy own on leasehold.users using (exists (select from billing.cards))`);
    const backup = await writeBackup(database.url, temporaryDirectory(t));
    await database.sql('drop function public.audit cascade');
    t.notMatch(tool('pg_restore', '--file=-', backup), 'theirs');

    t.match(await recoverFrom(t, backup, target), { code: 0, stderr: /^$/ });
    t.has(await target.sql('select name from leasehold.users where name = $1', [name]), [{ name: 'alice' }]);
    t.equal(dumpSchema(target.url), readFileSync(SCHEMA_FILE, 'utf8'));
    for (const each of [database, target]) {
      t.strictSame(await each.exposed(), []);
      t.equal(theirs(each), each.before);
    }
  },
);

t.test("the release's database moves out from among another application's things", async (t) => {
  const database = await sharedDatabase(t);
  await loadDatabase(database.url);
  await database.sql(`${INVOICES + QUEUE} alter table public.invoices add user_id public.id references public.users`);
  const tasks = (schema) =>
    database.sql(
      `select id, name, data, state::text, to_json(start_after) from ${schema}.job where name <> 'mail' order by id`,
    );
  const before = await tasks('pgboss');
  t.match(await rehearse(database.url), [/pg-boss/, /^0014/]);
  const { backup } = await upgrade(t, database);

  t.strictSame(await tasks('leasehold_tasks'), before);
  t.strictSame(await database.exposed(), []);
  t.strictSame(await database.sql('select name, data from pgboss.job'), [{ name: 'mail', data: 'theirs' }]);
  const left = await database.sql(`select tablename from pg_tables where schemaname = 'public'`);
  t.strictSame(left, [{ tablename: 'invoices' }]);
  t.notMatch(tool('pg_restore', '--list', backup), /invoices|billing|EXTENSION/);

  const target = await crowdedDatabase(t);
  t.match(await recoverFrom(t, backup, target), { code: 0, stderr: /^$/ });
  t.strictSame(await target.sql(`select from leasehold_tasks.queue where name = 'mail' or not notify`), []);
  t.equal(theirs(target), target.before);
});

t.test('a dump of the whole database, as the release made them, gives back our part alone', async (t) => {
  const [source, target] = [await sharedDatabase(t), await crowdedDatabase(t)];
  await loadDatabase(source.url);
  const label = 'public.users pgboss \\. \r\n\u2028é';
  await source.sql(`${INVOICES} create view public.names as select name from public.users`);
  await source.sql('update public.runs set label = $1', [label]);
  const dump = join(temporaryDirectory(t), 'whole.dump');
  tool('pg_dump', '--format=custom', `--file=${dump}`, source.url.replace(/\w+@/, 'leasehold@'));

  await restoreBackup(target.url, dump);
  t.strictSame(await target.sql('select distinct label from leasehold.runs'), [{ label }]);
  t.strictSame(await target.exposed(), []);
  t.equal(theirs(target), target.before);
});

t.test('moved or restored, the release ends with the schema of a new database and leaves nothing behind', async (t) => {
  const [moved, restored] = [await sharedDatabase(t), await sharedDatabase(t)];
  await restoreBackup(restored.url, BACKUP);
  await loadDatabase(moved.url);
  const clock = /CREATE FUNCTION leasehold.leasehold_now.*?\$\$;/s;
  const bossFunctions = (database) =>
    database.sql(`select prosrc from pg_proc where pronamespace = 'leasehold_tasks'::regnamespace order by proname`);
  const expected = await bossFunctions(await migratedDatabase(t));
  for (const database of [moved, restored]) {
    const empty = theirs(restored).replaceAll(restored.name, database.name);
    await upgrade(t, database);
    t.equal(dumpSchema(database.url).replace(clock, ''), readFileSync(SCHEMA_FILE, 'utf8').replace(clock, ''));
    t.strictSame(await bossFunctions(database), expected);
    t.equal(theirs(database), empty);
  }
});

t.test(
  'the release is found in whichever schema was the default, and its backup is one that it can restore',
  async (t) => {
    for (const schema of ['leasehold', '"My App"']) {
      const [database, target, old] = [await sharedDatabase(t), await sharedDatabase(t), await sharedDatabase(t)];
      await loadDatabase(database.url);
      await database.sql(`alter schema public rename to ${schema}`);
      const { backup } = await upgrade(t, database);
      await restoreBackup(target.url, backup);
      tool('pg_restore', '--single-transaction', '--no-owner', '--no-acl', `--dbname=${old.url}`, backup);
      const leases = await old.sql(`select key, generation from ${schema}.leases order by key`);
      for (const each of [database, target]) {
        t.strictSame(await each.sql('select key, generation from leasehold.leases order by key'), leases, schema);
      }
    }
  },
);
