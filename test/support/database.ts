/** Each test has a database of its own, on the run's one cluster. A file that is run by itself starts that cluster. */
import { randomUUID } from 'node:crypto';
import pg from 'pg';
import tap from 'tap';
import { databaseUrl, MIGRATED_TEMPLATE, startTestCluster } from './cluster.ts';
import { until } from './until.ts';

let cluster = process.env.TEST_CLUSTER_URL && { url: process.env.TEST_CLUSTER_URL };
const stop = async (started) => (await started)?.stop?.();

// A cluster has a session of its own, so an interrupt does not reach it.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => Promise.allSettled([stop(cluster)]).then(() => process.exit(1)));
}

/** Until `t` ends, databases are made on a new cluster, which a test may copy or reconfigure. */
export function useOwnCluster(t, settings = {}) {
  const usual = cluster;
  cluster = startTestCluster(settings);
  t.teardown(() => stop(cluster).finally(() => (cluster = usual)));
}

const openPool = (connectionString, options) => new pg.Pool({ connectionString, ...options }).on('error', () => {});
const adminPools = new Map();

async function createDatabase(t, template) {
  if (!cluster) useOwnCluster(tap);
  const clusterUrl = (await cluster).url;
  if (!adminPools.has(clusterUrl)) adminPools.set(clusterUrl, openPool(clusterUrl, { allowExitOnIdle: true }));
  const run = (statement) => adminPools.get(clusterUrl).query(statement);
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await run(`create database ${name} template ${template} strategy file_copy`);
  t.teardown(() => run(`drop database ${name} with (force)`));
  return open(t, { name, url: databaseUrl(clusterUrl, name) });
}

/** A pool for the test's own SQL. Unlike the product's, it has no time limits and does not count as a Leasehold process. */
function open(t, { name, url }) {
  const pool = openPool(url, { max: 5 });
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
    /** Resolves once the connections of stopped servers have ended. */
    serversGone() {
      const connected = `select from pg_stat_activity where datname = $1 and application_name = 'leasehold'`;
      return until(async () => (await sql(connected, [name])).length === 0);
    },
    /** Stops this database's clock, which from then on moves only when it is told to. */
    async stopClock() {
      await sql(`
        create table test_clock as select leasehold_now() as at;
        create or replace function leasehold_now() returns timestamptz language sql volatile
          as $$ select at from leasehold.test_clock $$`);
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

export const emptyDatabase = (t) => createDatabase(t, 'template0');
export const migratedDatabase = (t) => createDatabase(t, MIGRATED_TEMPLATE);
