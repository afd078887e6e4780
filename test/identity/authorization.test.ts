import { createLocalJWKSet, jwtVerify } from 'jose';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { approve, formBrowser, USUAL_SCOPE } from '../support/form-browser.ts';
import { startServer } from '../support/server.ts';
import { serverWithUser } from '../support/sign-in.ts';

const getJson = async (url, headers = {}) => (await fetch(url, { headers })).json();

t.test('a code and its verifier yield tokens that the API, userinfo and the JWKS all accept', async (t) => {
  const { url, client, user, application, database, logLines } = await serverWithUser(t);
  const tokens = await client.signIn(user, { nonce: 'n-1' });
  t.match(tokens, { status: 200, token_type: 'Bearer', expires_in: 900, scope: USUAL_SCOPE, refresh_token: String });
  t.match(await apiAs(url, tokens.access_token).get('/account'), {
    user_id: user.user_id,
    application_id: application.application_id,
    scopes: ['license:read', 'license:activate'],
  });

  const discovery = await getJson(`${url}/.well-known/openid-configuration`);
  t.same(discovery.code_challenge_methods_supported, ['S256']);
  const keys = createLocalJWKSet(await getJson(discovery.jwks_uri));
  const { payload } = await jwtVerify(tokens.id_token, keys, { issuer: url, audience: application.client_id });
  t.match(payload, { sub: user.user_id, nonce: 'n-1' });
  const authorization = `Bearer ${tokens.access_token}`;
  t.match(await getJson(discovery.userinfo_endpoint, { authorization }), { sub: user.user_id, name: user.name });

  const stored = await Promise.all(
    ['tokens', 'refresh_tokens', 'sign_ins', 'oauth_steps', 'users'].map((table) => database.sql(`table ${table}`)),
  );
  for (const secret of [tokens.access_token, ...tokens.refresh_token.split('~'), user.password])
    t.notOk(JSON.stringify([stored, logLines]).includes(secret));
});

t.test('a bad authorization request is refused', async (t) => {
  const { url, client } = await serverWithUser(t);
  const open = (changes) => formBrowser(url).open(client.request(changes).url);
  const errorOf = async (changes) => (await open(changes)).leftFor.searchParams.get('error');
  t.equal(await errorOf({ code_challenge: undefined, code_challenge_method: undefined }), 'invalid_request');
  t.equal(await errorOf({ code_challenge_method: 'plain' }), 'invalid_request');
  t.equal(await errorOf({ scope: 'openid admin' }), 'invalid_scope');
  t.equal(await errorOf({ prompt: 'none' }), 'login_required');
  for (const changes of [
    { redirect_uri: 'http://127.0.0.1/callback/other' },
    { redirect_uri: 'https://example.com/callback' },
    { client_id: 'unknown' },
    { client_id: 'nul\0' },
  ]) {
    const page = await open(changes);
    t.match(page, { status: 400, text: /Sign-in cannot continue/ });
    t.equal(page.leftFor, undefined);
  }
});

t.test('no malformed request to an OAuth endpoint or a page is a fault of the server', async (t) => {
  const { url, application, logLines } = await serverWithUser(t);
  const paths = ['authorize', 'authorize/x', 'token', 'revoke', 'userinfo', 'device', 'consent/x'].map(
    (end) => `/oauth/${end}`,
  );
  const junk = ['token', 'code', 'refresh_token', 'device_code', 'scope', 'link', 'return_to'].map(
    (name) => `${name}=%00%ED%A0%80`,
  );
  const queries = [
    'client_id=%00&prompt=a&prompt=b',
    `client_id=${application.client_id}&grant_type=refresh_token&${junk.join('&')}`,
    `client_id=leasehold-cli&${junk.join('&')}`,
  ];
  const faults = [];
  for (const path of [...paths, '/sign-in', '/sign-up', '/password', '/device']) {
    for (const query of queries) {
      for (const body of [undefined, new URLSearchParams(query), new Blob(['{'], { type: 'application/json' })]) {
        const response = await fetch(`${url}${path}?${query}`, {
          method: body ? 'POST' : 'GET',
          body,
          redirect: 'manual',
        });
        await response.arrayBuffer();
        if (response.status >= 500) faults.push([path, query, body]);
      }
    }
  }
  t.same([faults, logLines.filter((line) => JSON.parse(line).level >= 50)], [[], []]);
});

t.test('a loopback redirect may use any port, and any state comes back unchanged', async (t) => {
  const { client, user } = await serverWithUser(t);
  const state = 'a&b \0 é';
  const request = client.request({ redirect_uri: 'http://127.0.0.1:49152/callback', state });
  const page = await approve(request.url, user);
  t.equal(page.leftFor.port, '49152');
  t.equal(page.leftFor.searchParams.get('state'), state);
  t.match(await request.exchange(page), { status: 200 });
});

t.test('a code needs its verifier, lasts a minute and works once', async (t) => {
  const { client, user, database, works } = await serverWithUser(t);
  const clock = await database.stopClock();
  const request = client.request();
  const page = await approve(request.url, user);
  t.match(await request.exchange(page, { code_verifier: 'x'.repeat(43) }), { error: 'invalid_grant' });
  const tokens = await request.exchange(page);
  t.ok(await works(tokens));
  t.match(await request.exchange(page), { error: 'invalid_grant' });
  t.notOk(await works(tokens), 'a second use revokes what the first gave');

  const raced = await approve(request.url, user);
  const answers = await Promise.all([1, 2, 3, 4].map(() => request.exchange(raced)));
  t.ok(answers.filter(({ error }) => error === 'invalid_grant').length >= 3);

  const late = await approve(request.url, user);
  await clock.advance(60);
  t.match(await request.exchange(late), { error: 'invalid_grant' });
});

t.test('only offline_access yields a refresh token', async (t) => {
  const { client, user, works } = await serverWithUser(t);
  const tokens = await client.signIn(user, { scope: 'license:read' });
  t.ok(await works(tokens));
  t.same([tokens.refresh_token, tokens.id_token, tokens.scope], [undefined, undefined, 'license:read']);
});

t.test('a signed-in browser is asked only for consent, unless the application wants a fresh password', async (t) => {
  const { url, client, user, database } = await serverWithUser(t);
  const clock = await database.stopClock();
  const browser = formBrowser(url);
  await client.signIn(user, {}, browser);
  await clock.advance(100);
  const open = (changes) => browser.open(client.request(changes).url);
  t.match((await open({ max_age: '200' })).text, 'Continue to Sketchpad');
  t.equal((await open({ max_age: '50' })).url.pathname, '/sign-in');
  t.equal((await open({ prompt: 'login' })).url.pathname, '/sign-in');
  t.match(await client.signIn(user, { prompt: 'login' }, browser), { status: 200 });

  const denied = await (await open({})).submit({ decision: 'deny' });
  t.equal(denied.leftFor.searchParams.get('error'), 'access_denied');
});

t.test('servers that start together share one key, and name their public URL whatever a request says', async (t) => {
  const env = { LEASEHOLD_PUBLIC_URL: 'https://licences.example.com' };
  const first = await startServer(t, { env });
  const second = await startServer(t, { env, database: first.database });
  const [one, other] = await Promise.all([first, second].map(({ url }) => getJson(`${url}/oauth/jwks`)));
  t.same(one, other);
  t.same(Object.keys(one.keys[0]).sort(), ['alg', 'e', 'kid', 'kty', 'n', 'use']);
  t.match(await getJson(`${first.url}/.well-known/openid-configuration`, { 'x-forwarded-host': 'other.example' }), {
    issuer: 'https://licences.example.com',
    token_endpoint: 'https://licences.example.com/oauth/token',
  });
});
