import { execFile } from 'node:child_process';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { newestPostgres } from './cluster/binaries.ts';

/** A file name that sorts by age. */
export function datedName(prefix: string): string {
  return `${prefix}-${new Date().toISOString().replace(/[:.]/g, '-')}`;
}

async function runTool(tool: 'pg_dump' | 'pg_restore', args: string[], url?: string): Promise<string> {
  const env = { ...process.env };
  const target: string[] = [];
  if (url) {
    // Any user of the machine can read a command line, so the password goes in the environment.
    const address = new URL(url);
    const password = address.searchParams.get('password') ?? decodeURIComponent(address.password);
    if (password) env.PGPASSWORD = password;
    address.password = '';
    if (address.searchParams.has('password')) address.searchParams.delete('password');
    target.push('--no-password', `--dbname=${address}`);
  }
  const program = join(newestPostgres().directory, tool);
  const { stdout } = await promisify(execFile)(program, [...target, ...args], { env }).catch((error) => {
    throw new Error(error.stderr?.trim() || `${tool} failed (${error.code ?? error.signal}).`);
  });
  return stdout;
}

/** Dumps the database to a new file that only its owner can read, and returns the path. pg_dump syncs it to disk. */
export async function writeBackup(url: string, directory: string): Promise<string> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const path = resolve(directory, `${datedName('leasehold')}.dump`);
  const draft = `${path}.partial`;
  await writeFile(draft, '', { mode: 0o600, flag: 'wx' });
  try {
    // Without the row of `original`, a restored copy is not served until it has been recovered.
    await runTool('pg_dump', ['--format=custom', '--exclude-table-data=original', `--file=${draft}`], url);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
  return path;
}

/** Reads a backup to its end, and returns its full path if it is a whole dump of a Leasehold database. */
export async function checkBackup(file: string): Promise<string> {
  const path = resolve(file);
  if (!/TABLE DATA \S+ leases /.test(await runTool('pg_restore', ['--list', path]))) {
    throw new Error(`${path} is not a backup of a Leasehold database.`);
  }
  await runTool('pg_restore', [`--file=${devNull}`, path]);
  return path;
}

/** Restores into an empty database, all or nothing. */
export async function restoreBackup(url: string, file: string): Promise<void> {
  await runTool('pg_restore', ['--single-transaction', '--no-owner', '--no-acl', resolve(file)], url);
}
