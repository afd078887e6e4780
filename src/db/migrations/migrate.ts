/** Applies and rehearses migrations. Either all that are pending take effect, or none does. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { checkBackup, restoreBackup, writeBackup } from '../backup.ts';
import { startScratchCluster } from '../cluster/cluster.ts';
import { LOCK_CLASS } from '../locks.ts';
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

/** A connection of its own, free of the time limits that serving needs. */
export async function withClient<Result>(url: string, work: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  client.on('error', () => {});
  await client.connect().catch((error) => {
    throw new Error(`The database could not be reached (${error.message || error.code}). Check DATABASE_URL.`);
  });
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

/** Keeps every Leasehold process out until the connection ends. */
export async function excludeService(client: pg.Client): Promise<void> {
  const { rows } = await client.query(`select pg_try_advisory_lock(${LOCK_CLASS.schema}, 0) as alone`);
  if (!rows[0].alone) throw new Error('A Leasehold process is still connected to the database. Stop every one first.');
}

export async function applyAll(client: pg.Client, pending: Migration[]): Promise<string[]> {
  await client.query(`begin;
    set local synchronous_commit = on;
    create table if not exists schema_migrations (
      name text primary key, checksum text not null, applied_at timestamptz not null default now())`);
  const sizes = await measurePermanentTables(client);
  for (const { name, sql, checksum } of pending) {
    await client.query(sql).catch((error) => {
      throw new Error(`The migration ${name} failed (${error.message}). Nothing was changed.`);
    });
    await client.query('insert into schema_migrations (name, checksum) values ($1, $2)', [name, checksum]);
  }
  await checkIntegrity(client, sizes);
  await client.query('commit');
  return pending.map(({ name }) => name);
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
    return await withClient(scratch.url, (client) => applyAll(client, pending));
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

/** Throws unless the database may be served: its schema is current, and it is no restored copy that awaits recovery. */
export function requireCurrentSchema(url: string): Promise<void> {
  return withClient(url, async (client) => {
    await requireNothingPending(client);
    if (!(await client.query('select from original where table_oid = tableoid')).rowCount) {
      throw new Error(
        'The database was restored from a dump, and would hand out old fencing tokens again. Run: leasehold recover',
      );
    }
  });
}
