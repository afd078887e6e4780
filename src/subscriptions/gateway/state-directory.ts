/** A gateway's files. The promise: once `write` returns, the whole file outlasts a crash or a power cut. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makeDirectory, replaceFile } from '../../basics/durable-files.ts';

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
    for (const path of [this.backlog, this.setAside, this.#drafts]) await makeDirectory(path);
  }

  write(path: string, content: string | Buffer): Promise<void> {
    return replaceFile(path, content, this.#drafts);
  }
}
