/**
 * Backups, in pg_dump's custom format.
 *
 * The promise: a backup holds Leasehold's data and no other application's, and restores into any database that Leasehold
 * can use. A restore adds our two schemas and touches nothing else.
 */
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type pg from 'pg';
import { newestTools, toolsFor } from './cluster/binaries.ts';
import { readMajorVersion, withClient } from './connections/client.ts';
import { type Contents, selectContents } from './dumps/contents.ts';
import { adaptScript } from './dumps/script.ts';
import { runTool, startTool } from './dumps/tools.ts';
import { FIRST_BOSS_SCHEMA, FIRST_TABLES } from './first-release.ts';
import { BOSS_SCHEMA, CLOSE_SCHEMAS, CREATE_SCHEMAS, findInstallation, SCHEMA } from './schemas.ts';

/** A file name that sorts by age. */
export function datedName(prefix: string): string {
  return `${prefix}-${new Date().toISOString().replace(/[:.]/g, '-')}`;
}

/** pg_dump cannot be told to take single functions, so a dump of release 0.1.0 is of all that is not plainly another's. */
const EXCLUDE_OTHERS = `
  select '--extension=plpgsql' as flag
  union all
  select format('--exclude-schema=%I', nspname) from pg_namespace where nspname not in ($1, '${FIRST_BOSS_SCHEMA}')
  union all
  select format('--exclude-table=%I.%I', nspname, relname) from pg_class c join pg_namespace n on n.oid = relnamespace
  where nspname = $1 and relkind in ('r', 'p', 'v', 'm', 'f', 'S') and relname <> all($2) and not exists (
    select from pg_depend join pg_class owner on owner.oid = refobjid
    where objid = c.oid and deptype = 'i' and owner.relname = any($2))`;

/** Any version's schema will do, since a backup is most wanted when the schema is not the expected one. */
async function selectOurs(client: pg.Client): Promise<string[]> {
  const installation = await findInstallation(client);
  if (!installation) throw new Error('The database is not set up, so there is nothing to back up.');
  if (installation.inOwnSchemas) return [`--schema=${SCHEMA}`, `--schema=${BOSS_SCHEMA}`];
  const { rows } = await client.query<{ flag: string }>(EXCLUDE_OTHERS, [installation.schema, FIRST_TABLES]);
  return ['--no-blobs', '--no-publications', '--no-subscriptions', ...rows.map(({ flag }) => flag)];
}

/** Dumps the database to a new file that only its owner can read, and returns the path. pg_dump syncs it to disk. */
export async function writeBackup(
  url: string,
  directory: string,
  { prefix = 'leasehold', signal }: { prefix?: string; signal?: AbortSignal } = {},
): Promise<string> {
  const { ours, tools } = await withClient(url, async (client) => ({
    ours: await selectOurs(client),
    tools: toolsFor(await readMajorVersion(client)),
  }));
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const path = resolve(directory, `${datedName(prefix)}.dump`);
  const draft = `${path}.partial`;
  await writeFile(draft, '', { mode: 0o600, flag: 'wx' });
  try {
    // Without the row of `original`, a restored copy of release 0.1.0 is not served until it has been recovered.
    const flags = ['--format=custom', '--encoding=UTF8', '--exclude-table-data=*.original', `--file=${draft}`];
    await runTool(tools, 'pg_dump', [...flags, ...ours], { url, signal });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  return path;
}

function readDump(path: string, flags: string[]): Promise<string> {
  return runTool(newestTools(), 'pg_restore', [...flags, path]).catch((error) => {
    throw new Error(
      `${path} cannot be read as a backup: ${error.message.replace('pg_restore: error: ', '')}\n` +
        'Give a whole file, as leasehold backup or pg_dump --format=custom wrote it. Nothing was changed.',
    );
  });
}

async function readContents(path: string): Promise<Contents> {
  const contents = selectContents(await readDump(path, ['--list', '--verbose']));
  if (!contents) throw new Error(`${path} is not a backup of a Leasehold database.`);
  return contents;
}

/** Reads a backup to its end, and returns its full path if it is a whole dump of a Leasehold database. */
export async function checkBackup(file: string): Promise<string> {
  const path = resolve(file);
  await readContents(path);
  await readDump(path, [`--file=${devNull}`]);
  return path;
}

/** One transaction, whose commit is sent only once pg_restore has read the whole file. */
async function* restoreScript(path: string, listPath: string, firstSchema?: string): AsyncGenerator<string | Buffer> {
  const flags = ['--file=-', '--no-owner', '--no-acl', '--no-tablespaces', `--use-list=${listPath}`];
  yield `begin; ${CREATE_SCHEMAS}\n`;
  const { output, done } = startTool(newestTools(), 'pg_restore', [...flags, path]);
  yield* adaptScript(output, firstSchema);
  await done;
  yield `${CLOSE_SCHEMAS} commit;\n`;
}

/** Restores into a database where Leasehold is not set up, all or nothing. */
export async function restoreBackup(url: string, file: string): Promise<void> {
  const path = resolve(file);
  const { list, firstSchema } = await readContents(path);
  const directory = await mkdtemp(join(tmpdir(), 'leasehold-restore-'));
  try {
    const listPath = join(directory, 'list');
    await writeFile(listPath, list);
    const flags = ['--no-psqlrc', '--set=ON_ERROR_STOP=1', `--output=${devNull}`];
    const psql = startTool(newestTools(), 'psql', flags, { url });
    // If psql gave up, its message is the cause of the broken pipe.
    await pipeline(restoreScript(path, listPath, firstSchema), psql.input).finally(() => psql.done);
  } finally {
    await rm(directory, { recursive: true });
  }
}
