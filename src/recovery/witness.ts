/**
 * How far this process has seen the database get, kept outside the database: in memory, and in a file of the data
 * directory. A database that shows less has gone back in time.
 */
import { randomUUID } from 'node:crypto';
import { type FileHandle, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';

/** A transaction that has committed. */
export interface Commit {
  readonly xid: number;
  /** When the PostgreSQL server that took it had started. */
  readonly startedMs: number;
}

export interface Position extends Commit {
  readonly marks: number;
  readonly tokenBound: number;
}

export interface Witness extends Position {
  /** The file is a copy of the one that was written, so it may be as old as the database beside it. */
  readonly copied?: boolean;
}

/** No copy has its original's. */
async function identityOf(file: FileHandle): Promise<string> {
  const { ino, birthtimeNs } = await file.stat({ bigint: true });
  return `${ino} ${birthtimeNs}`;
}

/** Nothing, if the file is missing or damaged. */
export async function readWitness(path: string): Promise<Witness | undefined> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    const { marks, xid, startedMs, tokenBound, identity } = JSON.parse(await file.readFile('utf8'));
    if (![marks, xid, startedMs, tokenBound].every(Number.isSafeInteger)) return undefined;
    return { marks, xid, startedMs, tokenBound, copied: identity !== (await identityOf(file)) };
  } catch {
    return undefined;
  } finally {
    await file?.close();
  }
}

/** Each write makes a new file, so that an older one's text never matches its identity, even if it is copied over it. */
export async function writeWitness(path: string, { marks, xid, startedMs, tokenBound }: Position): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  const file = await open(draft, 'wx', 0o600);
  try {
    await file.writeFile(JSON.stringify({ marks, xid, startedMs, tokenBound, identity: await identityOf(file) }));
    await file.sync().finally(() => file.close());
    await rename(draft, path);
  } catch (error) {
    await Promise.all([file.close(), rm(draft, { force: true })]);
    throw error;
  }
}
