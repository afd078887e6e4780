/** The tokens from `leasehold login`: one file for each server, so that none is ever sent to another. */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Login {
  readonly accessToken: string;
  readonly refreshToken: string;
}

export function readSaved(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
}

export class SavedLogins {
  readonly #dataDir: string;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  /** The server that was signed in to last, for as long as that sign-in is kept. */
  latestUrl(): string | undefined {
    const url = readSaved(this.#path('latest'));
    return url && this.read(url) ? url : undefined;
  }

  setLatestUrl(url: string): void {
    this.#write('latest', url);
  }

  read(url: string): Login | undefined {
    const [accessToken, refreshToken] = readSaved(this.#path(url))?.split(/\s+/) ?? [];
    return accessToken && refreshToken ? { accessToken, refreshToken } : undefined;
  }

  save(url: string, { accessToken, refreshToken }: Login): void {
    this.#write(url, `${accessToken}\n${refreshToken}`);
  }

  forget(url: string): void {
    rmSync(this.#path(url), { force: true });
  }

  #path(name: string): string {
    return join(this.#dataDir, 'logins', encodeURIComponent(name));
  }

  /** Another command may be reading, so the file is replaced whole. */
  #write(name: string, text: string): void {
    mkdirSync(this.#dataDir, { recursive: true });
    mkdirSync(this.#path(''), { recursive: true, mode: 0o700 });
    const temporary = this.#path(randomUUID());
    writeFileSync(temporary, `${text}\n`, { mode: 0o600, flush: true });
    renameSync(temporary, this.#path(name));
  }
}
