/** The extension grant (RFC 6749, section 4.5) that takes a licence key and answers the usual tokens. */
import type Provider from 'oidc-provider';
import { errors } from 'oidc-provider';
import { isRefusal } from '../../basics/refusals.ts';
import { KEY_SCOPES, type KeySignIn } from '../key-sign-in.ts';
import { KEY_GRANT_TYPE } from './protocol.ts';

/** One answer for every cause, so that it tells nothing of a code. */
const NO_KEY =
  "This key is not known or no longer works. A team's code, or one that an account has redeemed, is no key.";

export function registerKeyGrant(provider: Provider, signIn: KeySignIn): void {
  provider.registerGrantType<{ key?: string }>(
    KEY_GRANT_TYPE,
    async (ctx) => {
      const { client, params } = ctx.oidc;
      if (!params.key) throw new errors.InvalidRequest("missing required parameter 'key'");
      const signedIn = await signIn(client.clientId, params.key, { address: ctx.ip, userAgent: ctx.get('user-agent') });
      if (isRefusal(signedIn)) {
        if (signedIn.error === 'insufficient_scope')
          throw new errors.UnauthorizedClient('This application takes no keys.');
        if (signedIn.error !== 'rate_limited') throw new errors.CustomOIDCProviderError('invalid_grant', NO_KEY);
        ctx.status = 429;
        ctx.set('retry-after', `${signedIn.retryAfterSeconds}`);
        ctx.body = { error: signedIn.error, error_description: signedIn.fields.detail };
        return;
      }
      const token = { ...signedIn, client, scope: KEY_SCOPES.join(' '), gty: KEY_GRANT_TYPE };
      const access = new provider.AccessToken(token);
      const identity = Object.assign(new provider.IdToken({ sub: signedIn.accountId }, { ctx }), { scope: 'openid' });
      ctx.body = {
        access_token: await access.save(),
        refresh_token: await new provider.RefreshToken(token).save(),
        id_token: await identity.issue({ use: 'idtoken' }),
        token_type: access.tokenType,
        expires_in: access.expiration,
        scope: token.scope,
      };
    },
    'key',
  );
}
