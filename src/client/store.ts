import { randomUUID } from 'node:crypto';
import { link, mkdir, readdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock, type Unlock } from './process-lock.ts';

export interface Tokens {
  readonly access_token: string;
  readonly refresh_token?: string;
}

/** Borrowed seats, each a text under the id of its authorization or pool. */
export interface LoanStore {
  readAll(): Promise<string[]>;
  /** Undefined removes it. */
  write(name: string, text: string | undefined): Promise<void>;
  /** Undefined if anyone has the lock. It lasts until it is unlocked or its process ends. */
  lock(name: string): Promise<Unlock | undefined>;
}

/** What an installation keeps between runs. All of its processes must see the same, so a store caches nothing. */
export interface Store {
  /** Returns the stored id, after storing `candidate` if there is none. Of several at once, one wins for all. */
  deviceId(candidate: string): Promise<string>;
  readTokens(): Promise<Tokens | undefined>;
  /** Replaces both at once. Undefined removes them. */
  writeTokens(tokens: Tokens | undefined): Promise<void>;
  /** Only borrowing needs it. `new FileStore(directory).loans` will do. */
  readonly loans?: LoanStore;
}

const LOAN = 'loan-';

function ignoring(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
  };
}

/** On Windows a virus scanner or an indexer holds a new file open for a moment, and these are the errors meanwhile. */
const BUSY = ['EPERM', 'EACCES', 'EBUSY'];
const PAUSES_MS = [10, 30, 100, 300, 600, 1000, 1000];

async function whenNotBusy<Result>(use: () => Promise<Result>): Promise<Result> {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await use();
    } catch (error) {
      if (!BUSY.includes(Object(error).code)) throw error;
      await sleep(pauseMs);
    }
  }
  return use();
}

const read = (file: string): Promise<string | undefined> =>
  whenNotBusy(() => readFile(file, 'utf8')).catch(ignoring('ENOENT'));
const remove = (file: string): Promise<void> => whenNotBusy(() => rm(file, { force: true }));

/**
 * Files of mode 0600, which any number of processes may share: `device-id`, `tokens` and a `loan-…` for each borrowed seat.
 * Each appears whole or not at all, and a crash leaves no lock behind.
 */
export class FileStore implements Store {
  readonly #directory: string;
  readonly #deviceFile: string;
  readonly #tokenFile: string;

  readonly loans: LoanStore = {
    readAll: async () => {
      const names = (await readdir(this.#directory).catch(ignoring('ENOENT'))) ?? [];
      const files = names.filter((name) => name.startsWith(LOAN)).map((name) => join(this.#directory, name));
      const texts = await Promise.all(files.map(read));
      return texts.filter((text) => text !== undefined);
    },
    write: (name, text) => this.#replace(join(this.#directory, LOAN + encodeURIComponent(name)), text),
    lock: async (name) => {
      await this.#makeDirectory();
      return tryLock(join(await realpath(this.#directory), `lock-${encodeURIComponent(name)}`));
    },
  };

  constructor(directory: string) {
    this.#directory = directory;
    this.#deviceFile = join(directory, 'device-id');
    this.#tokenFile = join(directory, 'tokens');
  }

  async deviceId(candidate: string): Promise<string> {
    let text = await read(this.#deviceFile);
    if (text === undefined) {
      // Unlike a rename, a link never replaces what another process has put there.
      await this.#writeAtomically(candidate, (temporary) =>
        link(temporary, this.#deviceFile).catch(ignoring('EEXIST')),
      );
      text = (await read(this.#deviceFile)) ?? '';
    }
    const id = text.trim();
    if (!/^[!-~]{16,255}$/.test(id))
      throw new Error(`${this.#deviceFile} is damaged. Delete it to get a new device id.`);
    return id;
  }

  /** A damaged file reads as no tokens, or as ones that the server refuses. Either way a sign-in repairs it. */
  async readTokens(): Promise<Tokens | undefined> {
    const text = await read(this.#tokenFile);
    const [access_token, refresh_token] = text?.match(/[!-~]+/g) ?? [];
    return access_token ? { access_token, refresh_token } : undefined;
  }

  writeTokens(tokens: Tokens | undefined): Promise<void> {
    return this.#replace(this.#tokenFile, tokens && `${tokens.access_token}\n${tokens.refresh_token ?? ''}`);
  }

  #replace(file: string, text: string | undefined): Promise<void> {
    return text === undefined ? remove(file) : this.#writeAtomically(text, (temporary) => rename(temporary, file));
  }

  #makeDirectory(): Promise<unknown> {
    return mkdir(this.#directory, { recursive: true, mode: 0o700 });
  }

  async #writeAtomically(text: string, place: (temporary: string) => Promise<void>): Promise<void> {
    await this.#makeDirectory();
    const temporary = join(this.#directory, `.${randomUUID()}`);
    try {
      await writeFile(temporary, `${text}\n`, { mode: 0o600, flush: true });
      await whenNotBusy(() => place(temporary));
    } finally {
      await remove(temporary);
    }
  }
}
