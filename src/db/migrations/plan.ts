import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type pg from 'pg';
import { getConstructionPlans, getMigrationPlans } from 'pg-boss';
import pgBossManifest from 'pg-boss/package.json' with { type: 'json' };
import { PACKAGE_ROOT } from '../../basics/package.ts';
import { hashSecret } from '../../basics/secrets.ts';
import { OLDEST_POSTGRES } from '../cluster/binaries.ts';

export const MIGRATIONS_DIRECTORY: string = join(PACKAGE_ROOT, 'migrations');

export interface Migration {
  readonly name: string;
  readonly sql: string;
  readonly checksum: string;
}

export interface Plan {
  /** Leasehold has never been set up here. */
  readonly empty: boolean;
  readonly pending: Migration[];
}

function readMigrations(directory: string): Migration[] {
  return readdirSync(directory)
    .filter((file) => file.endsWith('.sql'))
    .sort()
    .map((name) => {
      const sql = readFileSync(join(directory, name), 'utf8');
      // A checkout's line endings are no change to a migration.
      return { name, sql, checksum: hashSecret(sql.replaceAll('\r\n', '\n')) };
    });
}

/** pg-boss keeps its own schema. Its plans run as a migration like ours, less their own transaction and time limits. */
function jobQueueMigration(installedVersion: number | undefined): Migration {
  const plan = installedVersion ? getMigrationPlans('pgboss', installedVersion) : getConstructionPlans('pgboss');
  const sql = plan.replace(/^\s*(BEGIN|COMMIT|SET LOCAL \w+_timeout = \d+);/gm, '');
  return { name: `pg-boss ${pgBossManifest.pgboss.schema}`, sql, checksum: '' };
}

/** Reads what a database lacks, changing nothing. Throws when this version of Leasehold cannot use it at all. */
export async function planMigrations(client: pg.ClientBase, directory = MIGRATIONS_DIRECTORY): Promise<Plan> {
  const [server] = (
    await client.query(`select to_regclass('schema_migrations') is null as empty,
      current_setting('server_version_num')::int / 10000 as major, current_setting('server_encoding') as encoding`)
  ).rows;
  if (server.major < OLDEST_POSTGRES) {
    throw new Error(`DATABASE_URL must name PostgreSQL ${OLDEST_POSTGRES} or newer, not ${server.major}.`);
  }
  if (server.encoding !== 'UTF8') throw new Error(`DATABASE_URL must name a UTF8 database, not ${server.encoding}.`);
  const known = readMigrations(directory);
  if (server.empty) return { empty: true, pending: [jobQueueMigration(undefined), ...known] };

  const { rows: applied } = await client.query<Omit<Migration, 'sql'>>(
    `select name, checksum from schema_migrations where name like '%.sql'`,
  );
  const jobQueueVersion: number = (await client.query('select version from pgboss.version')).rows[0].version;
  const newer = (what: string): Error =>
    new Error(`The database's schema is newer than this Leasehold knows (${what}). Run: npm install leasehold@latest`);
  if (jobQueueVersion > pgBossManifest.pgboss.schema) throw newer(`pg-boss ${jobQueueVersion}`);
  for (const { name, checksum } of applied) {
    const migration = known.find((each) => each.name === name);
    if (!migration) throw newer(name);
    if (migration.checksum !== checksum) {
      throw new Error(`The migration ${name} has changed since it was applied. Run the Leasehold that applied it.`);
    }
  }
  const pending = known.filter(({ name }) => !applied.some((each) => each.name === name));
  if (jobQueueVersion < pgBossManifest.pgboss.schema) pending.unshift(jobQueueMigration(jobQueueVersion));
  return { empty: false, pending };
}
