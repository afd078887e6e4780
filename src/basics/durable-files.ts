/** The promise: once one of these returns, what it made outlasts a crash or a power cut, and is whole. */
import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** A file's name is on disk only when its directory has been synced too. */
export async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}

export async function makeDirectory(path: string): Promise<void> {
  const topmost = await mkdir(path, { recursive: true, mode: 0o700 });
  for (let made = path; topmost && made.startsWith(topmost); made = dirname(made)) await syncDirectory(dirname(made));
}

/** `drafts` is a directory on the same file system, in which a crash may leave a file. */
export async function replaceFile(path: string, content: string | Buffer, drafts: string): Promise<void> {
  const draft = join(drafts, randomUUID());
  try {
    await writeFile(draft, content, { mode: 0o600, flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  await syncDirectory(dirname(path));
}
