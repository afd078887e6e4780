import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { getConstructionPlans, getMigrationPlans, PgBoss } from 'pg-boss';
import pgBossManifest from 'pg-boss/package.json' with { type: 'json' };
import { PACKAGE_ROOT } from '../../basics/package.ts';
import { hashSecret } from '../../basics/secrets.ts';
import { OLDEST_POSTGRES } from '../cluster/binaries.ts';
import { readMajorVersion } from '../connections/client.ts';
import { BOSS_SCHEMA, findInstallation } from '../schemas.ts';

export const MIGRATIONS_DIRECTORY: string = join(PACKAGE_ROOT, 'migrations');
const BOSS_VERSION = pgBossManifest.pgboss.schema;

export interface Migration {
  readonly name: string;
  readonly sql: string;
  readonly checksum: string;
}

interface Plan {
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

/**
 * pg-boss's plans run in the one transaction of all pending migrations, so they lose their own, and their time limits.
 * No process is running, so their indexes need not be built concurrently, which a transaction would refuse.
 */
function bossMigration(installedVersion: number): Migration {
  const plan = installedVersion
    ? getMigrationPlans(BOSS_SCHEMA, installedVersion)
    : getConstructionPlans(BOSS_SCHEMA, { createSchema: false });
  const sql = plan.replace(/^\s*(BEGIN|COMMIT|SET LOCAL \w+_timeout = \d+);|(?<=\bINDEX) CONCURRENTLY\b/gm, '');
  return { name: `pg-boss ${BOSS_VERSION}`, sql, checksum: '' };
}

function readBossVersion(client: pg.ClientBase): Promise<number | null> {
  const db = { executeSql: (text: string, values?: unknown[]) => client.query(text, values) };
  return new PgBoss({ db, schema: BOSS_SCHEMA }).schemaVersion();
}

/** Reads what a database lacks, changing nothing. Throws when this version of Leasehold cannot use it at all. */
export async function planMigrations(client: pg.ClientBase, directory = MIGRATIONS_DIRECTORY): Promise<Plan> {
  const major = await readMajorVersion(client);
  const [{ server_encoding: encoding }] = (await client.query('show server_encoding')).rows;
  if (major < OLDEST_POSTGRES) {
    throw new Error(`DATABASE_URL must name PostgreSQL ${OLDEST_POSTGRES} or newer, not ${major}.`);
  }
  if (encoding !== 'UTF8') throw new Error(`DATABASE_URL must name a UTF8 database, not ${encoding}.`);
  const known = readMigrations(directory);
  const installation = await findInstallation(client);
  if (!installation) return { empty: true, pending: [bossMigration(0), ...known] };

  const { rows: applied } = await client.query<Omit<Migration, 'sql'>>(
    `select name, checksum from ${pg.escapeIdentifier(installation.schema)}.schema_migrations where name like '%.sql'`,
  );
  const bossVersion = (installation.inOwnSchemas && (await readBossVersion(client))) || 0;
  const newer = (what: string): Error =>
    new Error(`The database's schema is newer than this Leasehold knows (${what}). Run: npm install leasehold@latest`);
  if (bossVersion > BOSS_VERSION) throw newer(`pg-boss ${bossVersion}`);
  for (const { name, checksum } of applied) {
    const migration = known.find((each) => each.name === name);
    if (!migration) throw newer(name);
    if (migration.checksum !== checksum) {
      throw new Error(`The migration ${name} has changed since it was applied. Run the Leasehold that applied it.`);
    }
  }
  const pending = known.filter(({ name }) => !applied.some((each) => each.name === name));
  if (bossVersion < BOSS_VERSION) pending.unshift(bossMigration(bossVersion));
  return { empty: false, pending };
}
