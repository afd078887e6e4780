import t from 'tap';
import { LicenseClient } from '../../src/client/index.ts';
import { memoryStore } from '../client/world.ts';
import { apiAs } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser, oauthClient, PASSWORD } from '../support/form-browser.ts';
import { device, licensedPair, openShop } from '../support/licensing.ts';
import { lockWaiters } from '../support/locks.ts';
import { member } from '../support/pools.ts';
import { until } from '../support/until.ts';

const {
  server,
  database,
  clock,
  admin,
  shop,
  customer,
  code: redeemed,
  authorization_id: foreign,
} = await licensedPair(t, { trial_days: 7 });
const { url } = server;
await admin.patch(`/admin/applications/${shop.application_id}`, { allow_keys: true, allow_signup: true });
const oauth = oauthClient(url, shop.client_id);
const trySignIn = (key, client = oauth) =>
  client.post('/oauth/token', { grant_type: 'urn:leasehold:licence-key', key });
const run = (line) => runCli(t, line.split(' '), { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: admin.token });
const NO_KEY = { status: 400, error: 'invalid_grant' };

async function signIn(key) {
  const tokens = await trySignIn(key);
  const api = apiAs(url, tokens.access_token);
  const { authorizations, pools } = await api.get('/auth/entitlements');
  return { ...api, tokens, licences: [...authorizations, ...pools] };
}

async function sellPool(order) {
  const items = [{ item_id: 'a', product_id: shop.product_id, seats: 2 }];
  const [{ codes, pool_id }] = (await admin.put(`/admin/orders/${order}`, { version: 1, items })).items;
  return { code: codes[0], pool_id };
}

t.test('a key gives the usual tokens, which are good for its licence and nothing else', async (t) => {
  const code = await shop.issueCode();
  const [first, second] = await Promise.all([signIn(code), signIn(code.toLowerCase())]);
  t.match(first.tokens, { token_type: 'Bearer', expires_in: 900, id_token: /^ey/ });
  t.same([first.licences.length, second.licences], [1, first.licences]);
  t.has(await oauth.refresh(first.tokens), { status: 200 });
  t.has(await first.send('POST', '/authorizations/activate', { code }), { status: 200 });
  const trial = { product_id: shop.product_id, device_id: 'd'.repeat(16) };
  t.has(await first.send('POST', '/authorizations/activate', { code: await shop.issueCode() }), { status: 403 });
  t.has(await first.send('POST', '/authorizations/trial', trial), { status: 403 });
  t.has(await device(first, foreign).tryAcquire(), { error: 'authorization_not_found' });
  const { user_id } = await first.get('/account');
  t.has(await admin.send('POST', `/admin/users/${user_id}/password-link`), { error: 'user_not_found' });
  const page = await (await consoleAs(server, { name: 'desk' })).words(`/console/users/${user_id}`);
  t.match(page, /^(?!.*(Edit|password link|Disable|New token)).*Sign-ins.*Revoke/, 'nor does its page offer one');
  const token = { user_id, scopes: ['license:read'], application_id: shop.application_id };
  t.has(await admin.send('POST', '/admin/tokens', token), { error: 'user_not_found' }, 'it would outlive the key');
  t.notOk((await admin.get('/admin/users')).users.some((user) => user.user_id === user_id));

  const client = new LicenseClient({ url, clientId: shop.client_id, store: memoryStore() });
  await t.rejects(client.signInWithKey('mistyped'), { code: 'invalid_grant', message: /not known/ });
  await client.ensureSignedIn({ askForKey: () => code });
  await client.ensureSignedIn({ askForKey: () => t.fail('it asked again') });
  t.equal(await client.holdSeat(await client.findLicense(), { work: async () => t.pass('it runs') }).ended, undefined);
});

t.test("an account's code, a pool's, a void one and another application's are no keys", async (t) => {
  const other = await openShop(admin, { name: 'Another' });
  const voided = await shop.issueCode('void');
  await admin.post('/admin/orders/void/refund');
  for (const key of [redeemed, (await sellPool('no-key')).code, voided, await other.issueCode(), 'nul\0']) {
    t.has(await trySignIn(key), NO_KEY);
  }
  t.has(await trySignIn(await other.issueCode(), oauthClient(url, other.client_id)), { error: 'unauthorized_client' });
});

t.test(
  'an application that takes only keys needs no redirect, and one that takes none gives out no pool key',
  async (t) => {
    const { application_id, client_id, product_id, issueCode } = await openShop(admin);
    const { pool_id } = await admin.post('/admin/pools', { product_id, name: 'Farm', seats: 1 });
    t.match(await admin.send('POST', `/auth/pools/${pool_id}/keys`, { name: 'CI' }), { detail: /takes no keys/ });
    await admin.patch(`/admin/applications/${application_id}`, { allow_keys: true, redirect_uris: [] });
    const client = oauthClient(url, client_id);
    t.has(await client.refresh(await trySignIn(await issueCode(), client)), { status: 200 });
    t.equal((await fetch(`${url}/oauth/authorize?client_id=${client_id}&response_type=code`)).status, 400);
  },
);

t.test("replacing a key, and then claiming it, each end its sign-ins and keep the licence's window", async (t) => {
  const leaked = await shop.issueCode('leak');
  const thief = await signIn(leaked);
  const [{ authorization_id }] = thief.licences;
  const stolen = device(thief, authorization_id);
  const lease = await stolen.acquire();
  const code = (await run(`code replace ${leaked}`)).stdout.trim();
  t.has(await stolen.tryHeartbeat(lease), { status: 401 });
  t.has([await oauth.refresh(thief.tokens), await trySignIn(leaked)], [NO_KEY, NO_KEY]);
  t.same((await admin.get('/admin/orders/leak')).items[0].codes, [code]);
  const buyer = await signIn(code);
  t.has(await device(buyer, authorization_id).tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });

  await (await consoleAs(server, customer)).act('/account', 'redeem', { code });
  t.has(await admin.get(`/admin/authorizations/${authorization_id}`), { user_id: customer.user_id });
  t.has([await oauth.refresh(buyer.tokens), await trySignIn(code)], [NO_KEY, NO_KEY]);
  t.match(await run(`code replace ${code}`), { code: 1, stderr: /no key/ });
});

t.test("whoever redeems a pool's code invites, promotes and removes people, and makes keys", async (t) => {
  const { code, pool_id } = await sellPool('team');
  const manager = await consoleAs(server, { name: 'manager', role: 'customer' });
  await manager.act('/account', 'redeem', { code });
  const page = `/account/pools/${pool_id}`;
  t.match((await manager.open('/account')).text, page);
  const invite = async () => /http\S+\/join\?\S+/.exec(wordsOf(await manager.act(page, 'invite')))[0];

  const [link, newcomer] = [await invite(), formBrowser(url)];
  const signUp = await newcomer.open(`/sign-up${(await newcomer.open(link)).url.search}`);
  const asked = await signUp.submit({ name: 'newcomer', password: PASSWORD, repeated: PASSWORD });
  t.match(wordsOf(await asked.submit()), 'Darkroom Pro (team)');
  t.match(await formBrowser(url).open(link), { status: 404, text: /no longer works/ });
  t.equal((await newcomer.open(page)).url.pathname, '/account', 'a member manages nothing');

  const client = new LicenseClient({
    url,
    clientId: shop.client_id,
    store: memoryStore({ access_token: customer.token }),
  });
  t.has(await client.joinPool(`<${await invite()}>`), { pool_id });
  const colleague = member(customer, pool_id);
  const lease = await colleague.acquire({ device_name: 'Studio iMac' });
  t.match(await manager.words(page), `in use ${customer.name} Studio iMac`);
  t.match(wordsOf(await manager.act(page, 'demote', { subject: manager.user.user_id })), 'needs a manager');
  await manager.act(page, 'promote', { subject: customer.user_id });
  const kept = await client.api.call('POST /auth/pools/:id/invitations', { params: { id: pool_id }, body: {} });
  await manager.act(page, 'remove', { subject: customer.user_id });
  t.has(await colleague.tryHeartbeat(lease), { error: 'lease_revoked' });
  await t.rejects(client.joinPool(kept.url), { code: 'invitation_not_found' }, 'their invitations go with them');

  const [key] = /(\w{5}-){3}\w{5}/.exec(wordsOf(await manager.act(page, 'key', { name: 'Farm' })));
  const farm = await signIn(key);
  t.match(farm.licences, { length: 1, 0: { pool_id } });
  const rendering = await member(farm, pool_id).acquire();
  t.has(await farm.send('GET', `/auth/pools/${pool_id}/members`), { error: 'pool_not_found' });
  t.has(await farm.send('POST', '/auth/pools/join', { invitation: (await invite()).split('=')[1] }), { status: 403 });
  t.has(await admin.get(`/admin/pools/${pool_id}`), { members: 2 });
  const [keyId] = /pkey_\w+/.exec((await run(`pool key list ${pool_id}`)).stdout);
  await manager.act(page, 'revoke', { subject: keyId });
  t.has(await farm.send('POST', '/auth/leases/heartbeat', rendering), { status: 401 });
  t.has(await trySignIn(key), NO_KEY);
});

t.test("a pool's key goes with its membership, and with its pool", async (t) => {
  const { pool_id } = await sellPool('farms');
  const newFarm = async () => signIn((await admin.post(`/auth/pools/${pool_id}/keys`, { name: 'Farm' })).key);
  const [first, second] = [await newFarm(), await newFarm()];
  const { authorization_id } = await member(first, pool_id).acquire();
  await admin.delete(`/auth/pools/${pool_id}/members/${(await first.get('/account')).user_id}`);
  t.equal((await admin.get(`/auth/pools/${pool_id}/keys`)).keys.length, 1);
  t.has(await admin.get(`/admin/authorizations/${authorization_id}`), { user_id: null });
  await admin.delete(`/admin/pools/${pool_id}`);
  t.has([await oauth.refresh(first.tokens), await oauth.refresh(second.tokens)], [NO_KEY, NO_KEY]);
});

t.test('a key that signs in for every CI job loses its abandoned sign-ins, and no other', async (t) => {
  const key = await shop.issueCode();
  const [abandoned, running] = [await signIn(key), await signIn(key)];
  await database.sql(
    `insert into sign_ins (user_id, kind, consent_id, scopes, address, user_agent, authenticated_at, expires_at)
     select user_id, kind, consent_id, scopes, address, user_agent, authenticated_at, expires_at
     from sign_ins, generate_series(1, 500) where user_id = $1`,
    [(await running.get('/account')).user_id],
  );
  await clock.advance(2 * 86_400);
  const refreshed = await oauth.refresh(running.tokens);
  await signIn(key);
  t.has([await oauth.refresh(abandoned.tokens), await oauth.refresh(refreshed)], [NO_KEY, { status: 200 }]);
});

t.test('a sign-in that meets staff giving its licence away is refused', async (t) => {
  const key = await shop.issueCode();
  const { user_id } = await (await signIn(key)).get('/account');
  const commit = await database.hold('delete from users where id = $1', [user_id]);
  const late = trySignIn(key);
  await until(async () => (await lockWaiters(database)) === 1);
  await commit();
  t.has(await late, NO_KEY);
});

t.test("wrong keys count as wrong guesses, which stop no pool's key", async (t) => {
  const { key } = await admin.post(`/auth/pools/${(await sellPool('rotated')).pool_id}/keys`, { name: 'New' });
  const code = await shop.issueCode();
  await Promise.all(Array.from({ length: 20 }, (_, n) => trySignIn(`wrong-${n}`)));
  t.has(await trySignIn(code), { status: 429, error: 'rate_limited' });
  t.has(await trySignIn(key), { status: 200 });
  t.has(await admin.get(`/admin/codes?code=${code}`), { codes: [{ status: 'unused' }] });
});
