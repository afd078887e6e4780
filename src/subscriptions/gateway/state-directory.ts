/** A gateway's files. The promise: once `write` returns, the whole file outlasts a crash or a power cut. */
import { randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** A file's name is on disk only when its directory has been synced too. */
async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}

export class StateDirectory {
  readonly snapshot: string;
  readonly backlog: string;
  readonly setAside: string;
  readonly #drafts: string;

  constructor(root: string) {
    this.snapshot = join(root, 'snapshot.json');
    this.backlog = join(root, 'backlog');
    this.setAside = join(root, 'set-aside');
    this.#drafts = join(root, 'drafts');
  }

  /** Makes what is missing, and drops the drafts that a crash left: nobody was answered for those. */
  async prepare(): Promise<void> {
    await rm(this.#drafts, { recursive: true, force: true });
    for (const path of [this.backlog, this.setAside, this.#drafts]) {
      const topmost = await mkdir(path, { recursive: true, mode: 0o700 });
      for (let made = path; topmost && made.startsWith(topmost); made = dirname(made))
        await syncDirectory(dirname(made));
    }
  }

  async write(path: string, content: string | Buffer): Promise<void> {
    const draft = join(this.#drafts, randomUUID());
    try {
      await writeFile(draft, content, { mode: 0o600, flush: true });
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    await syncDirectory(dirname(path));
  }
}
