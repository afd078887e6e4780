import { randomUUID } from 'node:crypto';
import { link, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export interface Tokens {
  readonly access_token: string;
  readonly refresh_token?: string;
}

/** What an installation keeps between runs. All of its processes must see the same, so a store caches nothing. */
export interface Store {
  /** Returns the stored id, after storing `candidate` if there is none. Of several at once, one wins for all. */
  deviceId(candidate: string): Promise<string>;
  readTokens(): Promise<Tokens | undefined>;
  /** Undefined removes them. */
  writeTokens(tokens: Tokens | undefined): Promise<void>;
}

function ignoring(code: string): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
  };
}

/** Two files of mode 0600. Each appears whole or not at all, so there is no lock for a crash to leave behind. */
export class FileStore implements Store {
  readonly #directory: string;
  readonly #deviceFile: string;
  readonly #tokenFile: string;

  constructor(directory: string) {
    this.#directory = directory;
    this.#deviceFile = join(directory, 'device-id');
    this.#tokenFile = join(directory, 'tokens');
  }

  async deviceId(candidate: string): Promise<string> {
    let text = await readFile(this.#deviceFile, 'utf8').catch(ignoring('ENOENT'));
    if (text === undefined) {
      // Unlike a rename, a link never replaces what another process has put there.
      await this.#publish(candidate, (draft) => link(draft, this.#deviceFile).catch(ignoring('EEXIST')));
      text = await readFile(this.#deviceFile, 'utf8');
    }
    const id = text.trim();
    if (!/^[!-~]{16,255}$/.test(id))
      throw new Error(`${this.#deviceFile} is damaged. Delete it to get a new device id.`);
    return id;
  }

  /** A damaged file reads as no tokens, or as ones that the server refuses. Either way a sign-in mends it. */
  async readTokens(): Promise<Tokens | undefined> {
    const text = await readFile(this.#tokenFile, 'utf8').catch(ignoring('ENOENT'));
    const [access_token, refresh_token] = text?.match(/[!-~]+/g) ?? [];
    return access_token ? { access_token, refresh_token } : undefined;
  }

  writeTokens(tokens: Tokens | undefined): Promise<void> {
    if (!tokens) return rm(this.#tokenFile, { force: true });
    return this.#publish(`${tokens.access_token}\n${tokens.refresh_token ?? ''}`, (draft) =>
      rename(draft, this.#tokenFile),
    );
  }

  async #publish(text: string, place: (draft: string) => Promise<void>): Promise<void> {
    await mkdir(this.#directory, { recursive: true, mode: 0o700 });
    const draft = join(this.#directory, `.${randomUUID()}`);
    try {
      await writeFile(draft, `${text}\n`, { mode: 0o600, flush: true });
      await place(draft);
    } finally {
      await rm(draft, { force: true });
    }
  }
}
