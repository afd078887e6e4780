/** oidc-provider speaks the protocol. This gives it Leasehold's clients, users, storage and lifetimes. */

import Provider, { type Adapter, type Configuration, errors, type KoaContextWithOIDC } from 'oidc-provider';
import { isRefusal } from '../../basics/refusals.ts';
import { SCOPES } from '../../http/caller.ts';
import { layout } from '../../http/pages/layout.ts';
import { problem } from '../../http/pages/parts.ts';
import type { Services } from '../../runtime/services.ts';
import type { KeySignIn } from '../key-sign-in.ts';
import { SIGN_IN_IDLE_SECONDS } from '../sign-ins.ts';
import { findUser } from '../users.ts';
import { APPLICATION_SCOPE, CLI_CLIENT, clientStore } from './clients.ts';
import { registerKeyGrant } from './key-grant.ts';
import { loadKeys, type ServerKeys } from './keys.ts';
import { answerOverload } from './overload.ts';
import { listProofKeys } from './proof-keys.ts';
import {
  ACCESS_TOKEN_SECONDS,
  AUTHORIZATION_CODE_SECONDS,
  AUTHORIZATION_REQUEST_SECONDS,
  CONSENT_PATH,
  DEVICE_CODE_SECONDS,
  DEVICE_POLL_SECONDS,
  OAUTH_PATHS,
  OPENID_SCOPES,
} from './protocol.ts';
import { stepStore } from './steps.ts';
import { accessTokenStore, grantStore, newRefreshToken, refreshTokenStore } from './token-stores.ts';

const nothing = async (): Promise<undefined> => undefined;

/**
 * What a store leaves out does nothing. Tokens need no `revokeByGrantId`, as they go with their sign-in. The provider's
 * own sessions are not kept at all: every request comes to the consent page, which knows who is signed in.
 */
const EMPTY_STORE: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  revokeByGrantId: nothing,
};

function adapters(services: Services): (model: string) => Adapter {
  const { db } = services;
  const invalidGrant = (): Error => new errors.InvalidGrant('used or revoked by another request');
  const stores: Record<string, Partial<Adapter>> = {
    Client: clientStore(db),
    Grant: grantStore(services),
    AccessToken: accessTokenStore(services, invalidGrant),
    RefreshToken: refreshTokenStore(services, invalidGrant),
    Interaction: stepStore(db, 'authorization_request', invalidGrant),
    AuthorizationCode: stepStore(db, 'authorization_code', invalidGrant),
    DeviceCode: stepStore(db, 'device_code', invalidGrant),
  };
  return (model) => ({ ...EMPTY_STORE, ...stores[model] });
}

function configuration(services: Services, { signingKey, cookieKey }: ServerKeys): Configuration {
  return {
    adapter: adapters(services),
    jwks: { keys: [signingKey] },
    cookies: { keys: [cookieKey] },
    routes: OAUTH_PATHS,
    clients: [CLI_CLIENT],
    clientAuthMethods: ['none'],
    // No endpoint that a script may call reads a cookie.
    clientBasedCORS: () => true,
    responseTypes: ['code'],
    pkce: { required: () => true },
    scopes: [...OPENID_SCOPES, ...SCOPES],
    claims: { openid: ['sub'], profile: ['name', 'preferred_username'] },
    conformIdTokenClaims: false,
    clockTolerance: 0,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    interactions: { url: (_ctx, { uid }) => `${CONSENT_PATH}/${uid}` },
    features: {
      deviceFlow: { enabled: true, deviceInfo: (ctx) => ({ address: ctx.ip }) },
      revocation: { enabled: true, allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId },
      devInteractions: { enabled: false },
      dPoP: { enabled: false },
      pushedAuthorizationRequests: { enabled: false },
      resourceIndicators: { enabled: false },
      rpInitiatedLogout: { enabled: false },
    },
    ttl: {
      AccessToken: ACCESS_TOKEN_SECONDS,
      IdToken: ACCESS_TOKEN_SECONDS,
      AuthorizationCode: AUTHORIZATION_CODE_SECONDS,
      DeviceCode: DEVICE_CODE_SECONDS,
      Interaction: AUTHORIZATION_REQUEST_SECONDS,
      RefreshToken: SIGN_IN_IDLE_SECONDS,
      Grant: SIGN_IN_IDLE_SECONDS,
      Session: 1,
    },
    async findAccount(_ctx, id) {
      const user = await findUser(services.db, id);
      if (isRefusal(user) || user.disabled) return undefined;
      return { accountId: id, claims: () => ({ sub: id, name: user.name, preferred_username: user.name }) };
    },
    renderError(ctx, { error, error_description }) {
      ctx.type = 'html';
      ctx.body = layout({
        title: 'Sign-in cannot continue',
        lead: 'Return to the application and start again. If this page comes back, tell its maker what it says.',
        body: problem(`${error_description} (${error})`),
      }).toString();
    },
  };
}

/** The provider drops `offline_access` from a request that lacks `prompt=consent`. Consent is always asked here. */
function completeAuthorizationRequest(ctx: Pick<KoaContextWithOIDC, 'query'>): void {
  const { prompt = '', scope = APPLICATION_SCOPE } = ctx.query;
  if (typeof prompt !== 'string' || prompt === 'none') return;
  ctx.query = { ...ctx.query, scope, prompt: `${prompt} consent`.trim() };
}

export async function createProvider(services: Services, signInWithKey: KeySignIn): Promise<Provider> {
  const { db, log } = services;
  const provider = new Provider(services.publicUrl(), configuration(services, await loadKeys(db)));
  // The forwarding headers that it sees are set by our own route, never by the caller.
  provider.proxy = true;
  registerKeyGrant(provider, signInWithKey);

  // The provider has no setting for a token's form. This method is undocumented, so the provider's version is pinned.
  Object.assign(provider.RefreshToken.prototype, {
    generateTokenId: () => newRefreshToken(Provider.ctx?.oidc.entities.RotatedRefreshToken?.jti),
  });

  const logFault = (err: unknown): void => log.error({ err }, 'An OAuth request failed');
  answerOverload(provider, log, logFault);
  provider.use(async (ctx, next) => {
    if (ctx.path === OAUTH_PATHS.authorization) completeAuthorizationRequest(ctx);
    // Resuming takes no parameters, and the provider's error handler throws on a stray `client_id`.
    if (ctx.path.startsWith(`${OAUTH_PATHS.authorization}/`)) ctx.querystring = '';
    await next();
    if (ctx.path === OAUTH_PATHS.jwks && ctx.status === 200) {
      const proofKeys = await db.transaction(listProofKeys);
      ctx.body = { keys: [...Object(ctx.body).keys, ...proofKeys.map((key) => key.public_key)] };
    }
    if (ctx.path === OAUTH_PATHS.device_authorization && ctx.status === 200)
      Object.assign(Object(ctx.body), { interval: DEVICE_POLL_SECONDS });
    if (ctx.path !== OAUTH_PATHS.revocation || ctx.status !== 200) return;
    // A token that was not found waits too: it may be a retry of a revocation that is still waiting.
    await db.transaction(async (tx) => {
      tx.revokesAccess = true;
    });
  });

  provider.onerror = logFault;
  return provider;
}
