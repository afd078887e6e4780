/** Which server a command talks to, and with which token. */
import { setFlagsFromString } from 'node:v8';
import { Api } from '../client/api.ts';
import { LeaseholdError } from '../client/errors.ts';
import { dataDirectory, dataPaths } from '../settings/data-directory.ts';
import { readText, readUrl } from '../settings/environment.ts';
import { DEFAULT_HOST, DEFAULT_PORT, httpUrl } from '../settings/settings.ts';
import { proxiedFetch } from './proxy.ts';
import { type Login, readSaved, SavedLogins } from './saved-logins.ts';

export const savedLogins = (env: NodeJS.ProcessEnv): SavedLogins => new SavedLogins(dataDirectory(env));

/** One spelling for each address, under which its sign-in is saved. */
export function baseUrl(text: string): string {
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/+$/, '');
}

function localUrl(env: NodeJS.ProcessEnv): string {
  return readSaved(dataPaths(dataDirectory(env)).serverUrl) ?? httpUrl(DEFAULT_HOST, DEFAULT_PORT);
}

export function serverUrl(env: NodeJS.ProcessEnv): string {
  const named = readUrl(env, 'LEASEHOLD_URL', ['http', 'https']);
  if (named) return baseUrl(named);
  // A token in the environment was not meant for whichever server was signed in to last.
  const latest = readText(env, 'LEASEHOLD_TOKEN') ? undefined : savedLogins(env).latestUrl();
  return baseUrl(latest ?? localUrl(env));
}

/** The server's 401 says when to refresh, so this computer's clock is not involved. */
export function signedInApi(logins: SavedLogins, url: string): Api {
  // Read each time, since another command may have refreshed it.
  const saved = (): Login => {
    const login = logins.read(url);
    if (login) return login;
    throw new LeaseholdError({ error: 'invalid_token', detail: 'You have signed out.', fix: 'leasehold login' }, 401);
  };

  let refreshing: Promise<void> | undefined;
  async function refreshSaved(): Promise<void> {
    const { refresh } = await import('./oauth.ts');
    const old = saved();
    const fresh = await refresh(url, old);
    if (saved().refreshToken === old.refreshToken) logins.save(url, fresh);
  }

  function renewToken(): Promise<void> {
    refreshing ??= refreshSaved().finally(() => {
      refreshing = undefined;
    });
    return refreshing;
  }

  return new Api({ url, token: async () => saved().accessToken, renewToken, fetch: proxiedFetch(url) });
}

/** Uses the token in the environment, or else the saved sign-in, or else the admin token of the local server. */
export function connect(env: NodeJS.ProcessEnv = process.env): Api {
  // The HTTP parser behind `fetch` is WebAssembly. V8 would go on to optimize it, and Node would wait for that to exit.
  setFlagsFromString('--liftoff-only');
  const url = serverUrl(env);
  const given = readText(env, 'LEASEHOLD_TOKEN');
  if (given) return new Api({ url, token: given, fetch: proxiedFetch(url, env) });
  const logins = savedLogins(env);
  if (logins.read(url)) return signedInApi(logins, url);

  // The admin token is for the local server, and is never sent to another.
  const isLocal = new URL(url).origin.replace('//localhost', `//${DEFAULT_HOST}`) === new URL(localUrl(env)).origin;
  const token = isLocal && readSaved(dataPaths(dataDirectory(env)).adminToken);
  if (token) return new Api({ url, token });
  throw new Error(
    `There is no token for ${url}. Set LEASEHOLD_TOKEN, sign in with: leasehold login, or start a server with: leasehold serve`,
  );
}
