import { readFileSync } from 'node:fs';
import { Api } from '../client/api.ts';
import { dataDirectory, dataPaths } from '../data-directory.ts';
import { readText, readUrl } from '../environment.ts';
import { DEFAULT_HOST, DEFAULT_PORT, httpUrl } from '../settings.ts';

function readSaved(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return undefined;
  }
}

/** The API of the server that the environment names, or else of the one in the data directory. */
export function connect(env: NodeJS.ProcessEnv = process.env): Api {
  const paths = dataPaths(dataDirectory(env));
  const localUrl = readSaved(paths.serverUrl) ?? httpUrl(DEFAULT_HOST, DEFAULT_PORT);
  const url = readUrl(env, 'LEASEHOLD_URL', ['http', 'https']) ?? localUrl;
  // The saved token is for the local server, and is never sent to another.
  const isLocal = new URL(url).origin.replace('//localhost', `//${DEFAULT_HOST}`) === new URL(localUrl).origin;
  const token = readText(env, 'LEASEHOLD_TOKEN') ?? (isLocal ? readSaved(paths.adminToken) : undefined);
  if (!token)
    throw new Error(`There is no token for ${url}. Set LEASEHOLD_TOKEN, or start a server with: leasehold serve`);
  return new Api({ url, token });
}
