/** A vendor's own OpenID Connect provider: a real oidc-provider on loopback, with a one-field sign-in page. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { formBrowser } from './form-browser.ts';

export const CLIENT_SECRET = 'the-secret-that-leasehold-was-given';

const rsaKey = generateKeyPair('RS256', { extractable: true }).then(({ privateKey }) => exportJWK(privateKey));

async function serveSignInPage(provider, request, response) {
  if (request.method === 'GET') {
    response.setHeader('content-type', 'text/html');
    const form = `<form method="post" action="${request.url}"><input name="subject" aria-label="Staff number"><button>Log in</button></form>`;
    return response.end(form);
  }
  const accountId = new URLSearchParams(await text(request)).get('subject');
  if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
  return provider.interactionFinished(request, response, { login: { accountId } });
}

/** `people` gives the claims of a subject. A handler in `faults` answers its path in the provider's place. */
export async function startProvider(t, url, { method = 'client_secret_post', name = 'acme' } = {}) {
  const http = createServer().listen(0, '127.0.0.1');
  await once(http, 'listening');
  t.teardown(() => http.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${http.address().port}`;
  const credentials = { client_id: 'leasehold', client_secret: method === 'none' ? undefined : CLIENT_SECRET };
  const people = {};
  const faults = {};

  const provider = new Provider(issuer, {
    clients: [
      { ...credentials, token_endpoint_auth_method: method, redirect_uris: [`${url}/sign-in/${name}/callback`] },
    ],
    clientAuthMethods: [method],
    jwks: { keys: [await rsaKey] },
    cookies: { keys: ['a key for tests'], names: { session: `${name}_session` } },
    pkce: { required: () => true },
    claims: { profile: ['name', 'preferred_username'], email: ['email', 'email_verified'] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_ctx, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
    async loadExistingGrant({ oidc }) {
      const grant = new provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
      grant.addOIDCScope('openid profile email');
      await grant.save();
      return grant;
    },
  });
  const serve = provider.callback();
  http.on('request', (request, response) => {
    const { pathname } = new URL(request.url, issuer);
    if (pathname.startsWith('/interaction/')) return serveSignInPage(provider, request, response);
    return (faults[pathname] ?? serve)(request, response, serve);
  });

  /** Takes a page that left for the provider, signs in there if asked to, and resolves to the way back. */
  async function authenticate({ leftFor }, subject, there = formBrowser(issuer)) {
    const page = await there.open(leftFor);
    return (page.leftFor ? page : await page.submit({ subject })).leftFor;
  }

  /** Presses the provider's button on a sign-in page, and resolves to the page on which the browser ends up. */
  async function signIn(subject, browser = formBrowser(url), start = '/sign-in', there?) {
    const left = await (await browser.open(start)).submit({}, `/sign-in/${name}`);
    return left.leftFor ? browser.open(await authenticate(left, subject, there)) : left;
  }

  return { declaration: { name, issuer, ...credentials }, http, people, faults, authenticate, signIn };
}

export async function declareProvider(t, { url, admin }, { method = undefined, ...fields } = {}) {
  const { declaration, ...provider } = await startProvider(t, url, { method, name: fields.name });
  const body = { label: 'Acme', allow_signup: true, ...declaration, ...fields };
  return { ...(await admin.post('/admin/providers', body)), ...provider };
}
