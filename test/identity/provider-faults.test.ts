import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { exportJWK, generateKeyPair } from 'jose';
import t from 'tap';
import { formBrowser } from '../support/form-browser.ts';
import { CLIENT_SECRET, declareProvider } from '../support/provider.ts';
import { startServer } from '../support/server.ts';

const DISCOVERY = '/.well-known/openid-configuration';
const FAILED = { status: 400, text: /Acme could not be reached, or its answer could not be used/ };

const answering =
  (body, status = 200) =>
  (_request, response) =>
    response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(typeof body === 'string' ? body : JSON.stringify(body));

t.jobs = 2;

t.test('a provider that stops in mid-answer is given up on, with no transaction open meanwhile', async (t) => {
  const server = await startServer(t, { workers: false });
  const acme = await declareProvider(t, server);
  acme.faults['/token'] = (_request, response) => {
    response.writeHead(200, { 'content-type': 'application/json' }).write('{');
    acme.http.emit('stalled');
  };
  const page = acme.signIn('17');
  await once(acme.http, 'stalled');
  // The server's routine work has short transactions of its own.
  await sleep(2000);
  const open = `select from pg_stat_activity where datname = current_database() and xact_start < now() - interval '2 s'`;
  t.same(await server.database.sql(open), []);
  t.match(await page, FAILED);
});

t.test('nonsense from a provider gives a clear page, signs nobody in and leaks no secret', async (t) => {
  const server = await startServer(t, { workers: false });
  const acme = await declareProvider(t, server);
  const metadata = await (await fetch(acme.issuer + DISCOVERY)).json();
  const { keys } = await (await fetch(metadata.jwks_uri)).json();
  const otherKey = { ...keys[0], ...(await exportJWK((await generateKeyPair('RS256')).publicKey)) };
  const echo = async (request, response) => {
    const sent = await text(request);
    answering({ error: sent, error_description: sent }, 400)(request, response);
  };
  const dropNonce = (request, response, serve) => {
    request.url = request.url.replace('nonce=', 'nonce=another');
    serve(request, response);
  };

  for (const [what, path, fault, cause] of [
    ['an error', DISCOVERY, answering('', 502), /status code/],
    ['no JSON', DISCOVERY, answering('<html>'), /pars/],
    ['too much', DISCOVERY, answering(' '.repeat(2 ** 21)), /larger than/],
    ['another issuer', DISCOVERY, answering({ ...metadata, issuer: `${acme.issuer}/other` }), /issuer/],
    ['a script for a page', DISCOVERY, answering({ ...metadata, authorization_endpoint: 'javascript:1' }), /HTTP/],
    [
      'plain http off loopback',
      DISCOVERY,
      answering({ ...metadata, authorization_endpoint: 'http://192.0.2.1/' }),
      /https/,
    ],
    ['a reset', '/token', (request) => request.socket.destroy(), /fetch failed/],
    ['an echo', '/token', echo, /another error/],
    ['the bare secret', '/token', answering(CLIENT_SECRET), /pars/],
    ['no ID token', '/token', answering({ access_token: 'a', token_type: 'bearer' }), /id_token/],
    ['another nonce', '/auth', dropNonce, /nonce/],
    ['another key', '/jwks', answering({ keys: [otherKey] }), /signature/],
    ['another subject', '/me', answering({ sub: '18' }), /sub/],
  ]) {
    acme.faults[path] = fault;
    const page = await acme.signIn('17');
    t.match(page, FAILED, what);
    t.match(JSON.parse(server.logLines.at(-1)), { provider: 'acme', cause }, what);
    t.notMatch(page.text + server.logLines.join(), CLIENT_SECRET.slice(0, 10), what);
    delete acme.faults[path];
  }
  t.match(await acme.signIn('nul\0'), FAILED);
  t.match(await acme.signIn(''), { status: 400, text: /cancelled or refused at Acme/ });
  t.same((await server.admin.get('/admin/sign-ins')).sign_ins, []);
  t.equal((await acme.signIn('17')).status, 200);

  await server.admin.patch(`/admin/providers/${acme.provider_id}`, { client_secret: 'mistyped' });
  t.match(await acme.signIn('17'), FAILED);
  t.match(server.logLines.at(-1), /refused our credentials/);
});

t.test('a provider that hangs up on everyone leaves the way back to the sign-in page', async (t) => {
  const server = await startServer(t, { workers: false });
  const acme = await declareProvider(t, server);
  acme.http.on('connection', (socket) => socket.destroy());
  const page = await acme.signIn('17', formBrowser(server.url), '/sign-in?return_to=/device');
  t.match(page, FAILED);
  t.match(page.text, 'href="/sign-in?return_to=%2Fdevice"');
});
