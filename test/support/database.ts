/** Each test file has a PostgreSQL cluster of its own, and each test a database cloned from a migrated template. */
import pg from 'pg';
import tap from 'tap';
import { startScratchCluster } from '../../src/db/cluster/cluster.ts';
import { migrate, withClient } from '../../src/db/migrations/migrate.ts';

let cluster;
let template;
let count = 0;

let stopped;
const stopCluster = () => (stopped ??= cluster?.then(({ stop }) => stop()));
tap.teardown(async () => stopCluster());
// The cluster has a session of its own, so an interrupt does not reach it.
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => Promise.allSettled([stopCluster()]).then(() => process.exit(1)));
}

async function createDatabase(clause = '') {
  cluster ??= startScratchCluster();
  const { url } = await cluster;
  const name = `test_${++count}`;
  await withClient(url, (client) => client.query(`create database ${name} ${clause}`));
  return { name, url: url.replace(/postgres$/, name) };
}

/** A pool for the test's own SQL. Unlike the product's, it has no time limits and does not count as a Leasehold process. */
function open(t, { name, url }) {
  const pool = new pg.Pool({ connectionString: url, max: 5 });
  pool.on('error', () => {});
  t.teardown(() => pool.end());
  const sql = async (text, values?) => (await pool.query(text, values)).rows;

  return {
    name,
    url,
    sql,
    /** Runs a statement in a transaction that stays open, with its locks, until the returned function commits it. */
    async hold(text, values?) {
      const client = await pool.connect();
      await client.query('begin');
      await client.query(text, values);
      let ended;
      const commit = () => (ended ??= client.query('commit').finally(() => client.release()));
      t.teardown(commit);
      return commit;
    },
    /** Stops this database's clock, which from then on moves only when it is told to. */
    async stopClock() {
      await sql(`
        create table test_clock as select leasehold_now() as at;
        create or replace function leasehold_now() returns timestamptz language sql volatile
          as $$ select at from public.test_clock $$`);
      const move = async (to, values) =>
        (await sql(`update test_clock set at = ${to} returning at`, values))[0].at.toISOString();
      return {
        now: () => move('at', []),
        advance: (seconds) => move('at + make_interval(secs => $1)', [seconds]),
        advanceTo: (time) => move('$1', [new Date(time)]),
      };
    },
  };
}

export async function emptyDatabase(t) {
  return open(t, await createDatabase());
}

export async function migratedDatabase(t) {
  template ??= createDatabase().then(async (database) => {
    await migrate(database.url, { serviceStopped: false, backup: { directory: '' } });
    return database;
  });
  return open(t, await createDatabase(`template ${(await template).name}`));
}
