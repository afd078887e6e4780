/** The CLI as an OAuth client. It signs in by the device flow (RFC 8628), which needs no browser on this machine. */
import * as oauth from 'openid-client';
import { LeaseholdError, networkError, redirectError } from '../client/errors.ts';
import { CLI_CLIENT_ID, OAUTH_PATHS } from '../identity/oauth/protocol.ts';
import { proxiedFetch } from './proxy.ts';
import type { Login } from './saved-logins.ts';

const EXPLANATIONS: Readonly<Record<string, Partial<LeaseholdError['body']>>> = {
  access_denied: { detail: 'The sign-in was cancelled in the browser.' },
  expired_token: { detail: 'The code expired before it was confirmed.', fix: 'leasehold login' },
  invalid_grant: { error: 'invalid_token', detail: 'This sign-in has ended.', fix: 'leasehold login' },
};

/** The endpoints are not discovered, so a token goes to the address that the user gave and nowhere else. */
async function withServer<Result>(
  url: string,
  work: (config: oauth.Configuration) => Promise<Result>,
): Promise<Result> {
  const server = {
    issuer: url,
    token_endpoint: url + OAUTH_PATHS.token,
    revocation_endpoint: url + OAUTH_PATHS.revocation,
    device_authorization_endpoint: url + OAUTH_PATHS.device_authorization,
  };
  const config = new oauth.Configuration(server, CLI_CLIENT_ID, undefined, oauth.None());
  if (url.startsWith('http:')) oauth.allowInsecureRequests(config);
  config[oauth.customFetch] = proxiedFetch(url) ?? fetch;
  try {
    return await work(config);
  } catch (cause) {
    const redirected = cause instanceof Error && cause.cause instanceof Response && redirectError(cause.cause, url);
    if (redirected) throw redirected;
    if (!(cause instanceof oauth.ResponseBodyError))
      throw networkError(`${url} could not be reached, or did not answer as Leasehold does.`, cause);
    const { error, error_description, status } = cause;
    throw new LeaseholdError({ error, detail: error_description, ...EXPLANATIONS[error] }, status);
  }
}

function loginFrom({ access_token, refresh_token }: oauth.TokenEndpointResponse): Login {
  if (!refresh_token) throw new Error('The answer has no refresh token.');
  return { accessToken: access_token, refreshToken: refresh_token };
}

export function signIn(url: string, scopes: string[], show: (link: string, code: string) => void): Promise<Login> {
  return withServer(url, async (config) => {
    const request = await oauth.initiateDeviceAuthorization(config, { scope: ['offline_access', ...scopes].join(' ') });
    show(request.verification_uri_complete ?? request.verification_uri, request.user_code);
    // The server says when the code has expired. The library's own timer would look like a network fault.
    const signal = AbortSignal.timeout(request.expires_in * 2000);
    async function poll(): Promise<oauth.TokenEndpointResponse> {
      try {
        return await oauth.pollDeviceAuthorizationGrant(config, request, {}, { signal });
      } catch (error) {
        // The code outlives a restart of the server. Each poll begins with a pause.
        if (signal.aborted || (error instanceof oauth.ResponseBodyError && error.status < 500)) throw error;
        return poll();
      }
    }
    return loginFrom(await poll());
  });
}

export function refresh(url: string, { refreshToken }: Login): Promise<Login> {
  return withServer(url, async (config) => loginFrom(await oauth.refreshTokenGrant(config, refreshToken)));
}

export function signOut(url: string, { refreshToken }: Login): Promise<void> {
  return withServer(url, (config) => oauth.tokenRevocation(config, refreshToken));
}
