/** The client's side of OAuth, on openid-client. Every failure leaves here as a `LeaseholdError`. */
import * as openid from 'openid-client';
import { LeaseholdError, networkError } from './errors.ts';
import type { Tokens } from './store.ts';

export interface OAuthOptions {
  readonly url: string;
  readonly clientId: string;
  readonly fetch?: typeof fetch;
}

/** The secrets of one sign-in. */
export interface Checks {
  readonly expectedState: string;
  readonly expectedNonce: string;
  readonly pkceCodeVerifier: string;
}

/** A refresh asks for these alone. With `openid` the server would also sign an ID token, which nothing here reads. */
export const API_SCOPE = 'license:read license:activate';
export const SCOPE: string = `openid profile offline_access ${API_SCOPE}`;
const TIMEOUT_SECONDS = 10;
/** RFC 6749, section 5.2. Any other `error` is a transient fault, or was written by a proxy. */
const FINAL_ERRORS = ['invalid_request', 'invalid_grant', 'unauthorized_client', 'invalid_scope'];
const BAD_ID_TOKEN = ['OAUTH_JWT_CLAIM_COMPARISON_FAILED', 'OAUTH_JWT_TIMESTAMP_CHECK_FAILED'];

export function newChecks(): Checks {
  return {
    expectedState: openid.randomState(),
    expectedNonce: openid.randomNonce(),
    pkceCodeVerifier: openid.randomPKCECodeVerifier(),
  };
}

function explain(error: unknown, url: string): LeaseholdError {
  const failure = (code: string, detail?: string): LeaseholdError => new LeaseholdError({ error: code, detail });
  if (error instanceof openid.AuthorizationResponseError) return failure(error.error, error.error_description);
  if (error instanceof openid.ResponseBodyError && error.error === 'invalid_client') {
    return failure(error.error, `${url} has no application with this client_id, or it is disabled.`);
  }
  if (error instanceof openid.ResponseBodyError && FINAL_ERRORS.includes(error.error)) {
    return failure(error.error, error.error_description);
  }
  if (error instanceof openid.ResponseBodyError && error.error === 'rate_limited') {
    const retryAfterMs = Number(error.response.headers.get('retry-after')) * 1000;
    return new LeaseholdError({ error: error.error, detail: error.error_description }, error.status, { retryAfterMs });
  }
  const code = error instanceof openid.ClientError ? error.code : undefined;
  if (code && BAD_ID_TOKEN.includes(code)) return failure('invalid_id_token', 'The ID token is not for this sign-in.');
  if (code === 'OAUTH_JSON_ATTRIBUTE_COMPARISON_FAILED') {
    return failure('wrong_issuer', `${url} is not the server's LEASEHOLD_PUBLIC_URL.`);
  }
  return networkError(`${url} could not be reached, or did not answer as Leasehold does.`, error);
}

export class OAuth {
  readonly #options: OAuthOptions;
  /** The latest discovery, until a request fails. */
  #known: openid.Configuration | undefined;

  constructor(options: OAuthOptions) {
    this.#options = options;
  }

  authorizationUrl(redirect_uri: string, checks: Checks, prompt?: string): Promise<URL> {
    return this.#connected(async (server) =>
      openid.buildAuthorizationUrl(server, {
        redirect_uri,
        scope: SCOPE,
        state: checks.expectedState,
        nonce: checks.expectedNonce,
        code_challenge: await openid.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
        code_challenge_method: 'S256',
        ...(prompt && { prompt }),
      }),
    );
  }

  redeem(returnedTo: URL, checks: Checks): Promise<Tokens> {
    return this.#grant((server) => openid.authorizationCodeGrant(server, returnedTo, checks));
  }

  redeemKey(key: string): Promise<Tokens> {
    return this.#grant((server) => openid.genericGrantRequest(server, 'urn:leasehold:licence-key', { key }));
  }

  refresh(refreshToken: string): Promise<Tokens> {
    return this.#grant((server) => openid.refreshTokenGrant(server, refreshToken, { scope: API_SCOPE }), this.#known);
  }

  revoke(token: string): Promise<void> {
    return this.#connected((server) => openid.tokenRevocation(server, token));
  }

  async #grant(
    request: (server: openid.Configuration) => Promise<Tokens>,
    known?: openid.Configuration,
  ): Promise<Tokens> {
    const { access_token, refresh_token } = await this.#connected(request, known);
    return { access_token, refresh_token };
  }

  async #connected<Result>(
    use: (server: openid.Configuration) => Promise<Result>,
    known?: openid.Configuration,
  ): Promise<Result> {
    try {
      this.#known = known ?? (await this.#discover());
      return await use(this.#known);
    } catch (error) {
      this.#known = undefined;
      throw explain(error, this.#options.url);
    }
  }

  /** Done afresh for each sign-in, for its `Date` header: ID tokens are checked by the server's time, not this computer's. */
  async #discover(): Promise<openid.Configuration> {
    const { url, clientId, fetch: send = fetch } = this.#options;
    const issuer = new URL(url);
    let skewSeconds = 0;
    const transport: openid.CustomFetch = async (target, request) => {
      const response = await send(target, request);
      skewSeconds = Math.round((Date.parse(response.headers.get('date') ?? '') - Date.now()) / 1000) || 0;
      return response;
    };
    const execute = issuer.protocol === 'http:' ? [openid.allowInsecureRequests] : [];
    const options = { [openid.customFetch]: transport, timeout: TIMEOUT_SECONDS, execute };
    const { supportsPKCE, ...metadata } = (
      await openid.discovery(issuer, clientId, {}, openid.None(), options)
    ).serverMetadata();

    const server = new openid.Configuration(metadata, clientId, { [openid.clockSkew]: skewSeconds }, openid.None());
    server[openid.customFetch] = transport;
    server.timeout = TIMEOUT_SECONDS;
    for (const extend of execute) extend(server);
    return server;
  }
}
