import { getMigrationPlans, getRollbackPlans, PgBoss } from 'pg-boss';
import t from 'tap';
import { migrate, rehearse } from '../../../src/db/migrations/migrate.ts';
import { BOSS_SCHEMA } from '../../../src/db/schemas.ts';
import { labWithExecutor } from '../../jobs/setting.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { succeed } from '../../support/executor.ts';
import { startServer } from '../../support/server.ts';

/** The first schema with every queue option that Leasehold sets. */
const OLD_VERSION = 32;

t.test("pg-boss's upgrade takes effect whole or not at all, although it builds indexes concurrently", async (t) => {
  const { database, server, submit, executor } = await labWithExecutor(t, succeed, { workers: false });
  const queued = await submit();
  await server.stop();
  await database.serversGone();
  const db = { executeSql: async (text, values) => ({ rows: await database.sql(text, values) }) };
  const boss = new PgBoss({ db, schema: BOSS_SCHEMA });
  const current = await boss.schemaVersion();
  for (let version = current; version > OLD_VERSION; version--) {
    await database.sql(getRollbackPlans(BOSS_SCHEMA, version));
  }
  await database.sql(`delete from schema_migrations where name like 'pg-boss%'`);
  const indexes = () => database.sql('select indexdef from pg_indexes where schemaname = $1 order by 1', [BOSS_SCHEMA]);
  const oldIndexes = await indexes();
  const plan = getMigrationPlans(BOSS_SCHEMA, OLD_VERSION);
  const builtConcurrently = [...plan.matchAll(/CREATE INDEX CONCURRENTLY IF NOT EXISTS (\w+)/g)].map(
    ([, name]) => name,
  );
  t.match(plan, /DROP INDEX CONCURRENTLY/);
  const apply = () => migrate(database.url, { serviceStopped: true, backup: { directory: temporaryDirectory(t) } });
  t.same(await rehearse(database.url), [`pg-boss ${current}`]);

  await database.sql(`
    create function cut_off() returns event_trigger language plpgsql as $$ begin
      perform pg_terminate_backend(pg_backend_pid()) from pg_event_trigger_ddl_commands()
      where object_identity like '%.${builtConcurrently.at(-2)}';
    end $$;
    create event trigger cut_off on ddl_command_end execute function cut_off()`);
  await t.rejects(apply(), /pg-boss \d+ failed \(terminating connection.*Nothing was changed/);
  t.equal(await boss.schemaVersion(), OLD_VERSION);
  t.same(await indexes(), oldIndexes);

  await database.sql('drop event trigger cut_off');
  t.same((await apply()).applied, [`pg-boss ${current}`]);
  t.has(await boss.detectSchemaDrift(), { ok: true });
  await startServer(t, { database });
  t.ok(await executor.arrival(queued));
});
