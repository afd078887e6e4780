/**
 * Talks to providers, through openid-client. Never call it in a transaction.
 *
 * The promise: whatever a provider does, a call ends in time with a value or a refusal. None of the provider's own text
 * reaches a page or the log, since it may quote the client secret.
 */

import * as openid from 'openid-client';
import type { Logger } from 'pino';
import { isLoopback } from '../../basics/loopback.ts';
import { invalid, type Outcome } from '../../basics/refusals.ts';
import { readAtMost } from '../../basics/streams.ts';
import { SIGN_IN_IDLE_SECONDS } from '../sign-ins.ts';
import { nameIn, type Person, personOf } from './person.ts';
import type { ProviderWithSecret } from './providers.ts';

const DEADLINE_MS = 10_000;
const MAX_ANSWER_BYTES = 1024 * 1024;
const MAX_CALLS_TO_ONE_PROVIDER = 100;
/** RFC 6749, sections 4.1.2.1 and 5.2. */
const KNOWN_ERRORS = ['invalid_request', 'invalid_client', 'invalid_grant', 'unauthorized_client', 'invalid_scope'];

/** The secrets of one authentication request. */
export interface Checks {
  readonly expectedState: string;
  readonly expectedNonce: string;
  readonly pkceCodeVerifier: string;
}

/** A discovery document may name any address, so each is checked as the issuer was. */
function requireSecure(url: URL, issuer: URL): URL {
  if (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url) && isLoopback(issuer))) return url;
  throw new Error('An endpoint does not use https');
}

function boundedFetch(issuer: URL): openid.CustomFetch {
  const signal = AbortSignal.timeout(DEADLINE_MS);
  return async (target, request) => {
    const response = await fetch(requireSecure(new URL(target), issuer), { ...request, signal });
    return new Response(await readAtMost(MAX_ANSWER_BYTES, response.body), response);
  };
}

/** `otherWay` sends the secret in the header where it would have gone in the body, and the reverse. */
function clientAuthentication(secret: string | null, otherWay: boolean): openid.ClientAuth {
  if (secret === null) return openid.None();
  return (server, ...request) => {
    const posts = server.token_endpoint_auth_methods_supported?.includes('client_secret_post') ?? false;
    return (posts === otherWay ? openid.ClientSecretBasic : openid.ClientSecretPost)(secret)(server, ...request);
  };
}

function discover(provider: ProviderWithSecret, otherWay = false): Promise<openid.Configuration> {
  const url = new URL(provider.issuer);
  return openid.discovery(url, provider.client_id, {}, clientAuthentication(provider.client_secret, otherWay), {
    [openid.customFetch]: boundedFetch(url),
    execute: [openid.enableNonRepudiationChecks, ...(isLoopback(url) ? [openid.allowInsecureRequests] : [])],
  });
}

function refusedOurSecret(error: unknown): boolean {
  if (error instanceof openid.WWWAuthenticateChallengeError) return true;
  return error instanceof openid.ResponseBodyError && (error.error === 'invalid_client' || error.status === 401);
}

/** For the log. The messages of openid-client and of fetch are their own words, but a parser's quote their input. */
function causeOf(error: unknown): string {
  if (error instanceof openid.ResponseBodyError || error instanceof openid.AuthorizationResponseError) {
    return `The provider refused: ${KNOWN_ERRORS.includes(error.error) ? error.error : 'another error'}`;
  }
  if (error instanceof openid.WWWAuthenticateChallengeError) return 'The provider refused our credentials';
  if (!(error instanceof Error) || error instanceof SyntaxError) return 'unreadable';
  return error.cause instanceof Error ? `${error.message}: ${causeOf(error.cause)}` : error.message;
}

export class RelyingParty {
  readonly #log: Logger;
  readonly #callsInFlight = new Map<string, number>();

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Where to send the browser. With `fresh`, the provider is told not to rely on a session that it remembers. */
  begin(
    provider: ProviderWithSecret,
    redirect_uri: string,
    fresh: boolean,
  ): Promise<Outcome<{ url: URL; checks: Checks }>> {
    return this.#call(provider, async (server) => {
      const checks = {
        expectedState: openid.randomState(),
        expectedNonce: openid.randomNonce(),
        pkceCodeVerifier: openid.randomPKCECodeVerifier(),
      };
      const url = openid.buildAuthorizationUrl(server, {
        redirect_uri,
        scope: 'openid profile email',
        state: checks.expectedState,
        nonce: checks.expectedNonce,
        code_challenge: await openid.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
        code_challenge_method: 'S256',
        // Any `max_age` obliges the provider to say when the person signed in (OpenID Connect Core, section 3.1.2.1).
        max_age: String(SIGN_IN_IDLE_SECONDS),
        ...(fresh && { prompt: 'login' }),
      });
      return { url: requireSecure(url, new URL(provider.issuer)), checks };
    });
  }

  /** Redeems the code with which the browser came back. The provider's tokens are not kept. */
  finish(provider: ProviderWithSecret, returnedTo: URL, checks: Checks): Promise<Outcome<Person>> {
    return this.#call(provider, async (server) => {
      // Discovery lists the ways that a provider has, and not the one that it has fixed for this client.
      const tokens = await openid.authorizationCodeGrant(server, returnedTo, checks).catch(async (error) => {
        if (provider.client_secret === null || !refusedOurSecret(error)) throw error;
        return openid.authorizationCodeGrant(await discover(provider, true), returnedTo, checks);
      });
      const claims = tokens.claims();
      if (!claims) throw new Error('The answer has no ID token');
      const name = nameIn(claims);
      if (name || !server.serverMetadata().userinfo_endpoint) return personOf(claims, name);
      return personOf(claims, nameIn(await openid.fetchUserInfo(server, tokens.access_token, claims.sub)));
    });
  }

  async #call<Result>(
    provider: ProviderWithSecret,
    work: (server: openid.Configuration) => Promise<Result>,
  ): Promise<Outcome<Result>> {
    const { name, label } = provider;
    const others = this.#count(name, 1) - 1;
    try {
      if (others >= MAX_CALLS_TO_ONE_PROVIDER) throw new Error('Too many calls wait for this provider');
      return await work(await discover(provider));
    } catch (error) {
      if (error instanceof openid.AuthorizationResponseError && error.error === 'access_denied') {
        return invalid(`The sign-in was cancelled or refused at ${label}.`);
      }
      this.#log.warn({ provider: name, cause: causeOf(error) }, 'A sign-in provider failed');
      return invalid(
        `${label} could not be reached, or its answer could not be used. If this lasts, tell an administrator.`,
      );
    } finally {
      this.#count(name, -1);
    }
  }

  #count(name: string, change: number): number {
    const count = (this.#callsInFlight.get(name) ?? 0) + change;
    this.#callsInFlight.set(name, count);
    return count;
  }
}
