/** Applies and rehearses migrations. Either all that are pending take effect, or none does. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type pg from 'pg';
import { recordCommand } from '../../audit/record.ts';
import { checkBackup, restoreBackup, writeBackup } from '../backup.ts';
import { startScratchCluster } from '../cluster/cluster.ts';
import { withClient } from '../connections/client.ts';
import { MOVE_TASKS, moveTables } from '../first-release.ts';
import { LOCK_CLASS } from '../locks.ts';
import { CLOSE_SCHEMAS, CREATE_SCHEMAS, findInstallation } from '../schemas.ts';
import { checkIntegrity, measurePermanentTables } from './integrity.ts';
import { type Migration, planMigrations } from './plan.ts';

interface MigrateOptions {
  /** The operator confirms that no Leasehold process is running, which a database with data needs. */
  readonly serviceStopped: boolean;
  /** Where to write the backup, or one that was taken beforehand. */
  readonly backup: { directory: string } | { existingFile: string };
  readonly migrationsDirectory?: string;
}

interface MigrationReport {
  readonly applied: string[];
  readonly backup?: string;
}

/** Keeps every Leasehold process out until the connection ends. */
export async function excludeService(client: pg.Client): Promise<void> {
  const { rows } = await client.query(`select pg_try_advisory_lock(${LOCK_CLASS.schema}, 0) as alone`);
  if (!rows[0].alone) throw new Error('A Leasehold process is still connected to the database. Stop every one first.');
}

export async function applyAll(client: pg.Client, pending: Migration[]): Promise<string[]> {
  const run = (what: string, sql: string): Promise<unknown> =>
    client.query(sql).catch((error) => {
      throw new Error(`${what} failed (${error.message}). Nothing was changed.`);
    });
  const installation = await findInstallation(client);
  const isFirstRelease = installation?.inOwnSchemas === false;
  await client.query('begin');
  await run("Making Leasehold's schemas", CREATE_SCHEMAS);
  if (isFirstRelease) await run("Moving the tables into Leasehold's schema", moveTables(installation.schema));
  await client.query(`create table if not exists schema_migrations (
    name text primary key, checksum text not null, applied_at timestamptz not null default now())`);
  const sizes = await measurePermanentTables(client);
  for (const migration of pending) {
    const { name, sql, checksum } = migration;
    await run(`The migration ${name}`, sql);
    // The tasks follow as soon as pg-boss's new schema is there, which is always the first migration.
    if (isFirstRelease && migration === pending[0]) await run("Moving the tasks into Leasehold's schema", MOVE_TASKS);
    await client.query('insert into schema_migrations values ($1, $2) on conflict do nothing', [name, checksum]);
  }
  // Only once, so that what an operator grants later stays.
  if (!installation?.inOwnSchemas) await client.query(CLOSE_SCHEMAS);
  await checkIntegrity(client, sizes);
  const applied = pending.map(({ name }) => name);
  if (installation) await recordCommand(client, 'migrate', { applied });
  await client.query('commit');
  return applied;
}

export function migrate(url: string, options: MigrateOptions): Promise<MigrationReport> {
  return withClient(url, async (client) => {
    const { empty, pending } = await planMigrations(client, options.migrationsDirectory);
    if (pending.length === 0) return { applied: [] };
    if (!empty && !options.serviceStopped) {
      throw new Error('The database holds data. Stop every Leasehold process, then add --service-stopped.');
    }
    await excludeService(client);
    if (empty) return { applied: await applyAll(client, pending) };
    const backup =
      'existingFile' in options.backup
        ? await checkBackup(options.backup.existingFile)
        : await writeBackup(url, options.backup.directory);
    return { backup, applied: await applyAll(client, pending) };
  });
}

/** Tries the pending migrations on a copy in a scratch cluster, and returns their names. The original is only read. */
export async function rehearse(url: string, migrationsDirectory?: string): Promise<string[]> {
  const { empty, pending } = await withClient(url, (client) => planMigrations(client, migrationsDirectory));
  if (pending.length === 0) return [];
  const scratch = await startScratchCluster();
  const directory = await mkdtemp(join(tmpdir(), 'leasehold-rehearsal-'));
  try {
    if (!empty) await restoreBackup(scratch.url, await writeBackup(url, directory));
    await withClient(scratch.url, async (client) =>
      applyAll(client, (await planMigrations(client, migrationsDirectory)).pending),
    );
    return pending.map(({ name }) => name);
  } finally {
    await Promise.all([scratch.stop(), rm(directory, { recursive: true })]);
  }
}

export async function requireNothingPending(client: pg.Client): Promise<void> {
  const { empty, pending } = await planMigrations(client);
  if (empty) throw new Error('The database is not set up. Run: leasehold migrate --apply');
  if (pending.length > 0) {
    throw new Error(
      `Migrations are pending (${pending.map(({ name }) => name).join(', ')}). ` +
        'Stop every Leasehold process and run: leasehold migrate --apply --service-stopped',
    );
  }
}

export function requireCurrentSchema(url: string): Promise<void> {
  return withClient(url, requireNothingPending);
}
