import t from 'tap';
import { codeGuess, MAX_WRONG_GUESSES, MAX_WRONG_IN_GROUP } from '../../src/identity/guesses.ts';
import { apiAs } from '../support/api.ts';
import { licensedPair, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const activate = (api, code, headers = {}) => api.send('POST', '/authorizations/activate', { code }, { headers });
const from = (address) => ({ 'x-forwarded-for': address });

async function useUpGuesses(api, headersFor = (_) => ({})) {
  const answers = await Promise.all(
    Array.from({ length: MAX_WRONG_GUESSES + 5 }, (_, n) => activate(api, `WRONG-${n}`, headersFor(n))),
  );
  return answers.filter(({ error }) => error === 'code_not_found').length;
}

t.test('a perpetual entitlement has no end, and says nothing of devices or codes', async (t) => {
  const { customer, authorization_id, shop, clock, laptop } = await licensedPair(t);
  const starts_at = await clock.now();
  await laptop.acquire();
  const server_time = await clock.advance(50 * 365 * 86_400);
  t.strictSame(await customer.get('/auth/entitlements'), {
    server_time,
    next_cursor: null,
    pools: [],
    authorizations: [
      {
        ...{ authorization_id, application_id: shop.application_id, auth_type: 'device', status: 'active' },
        ...{ starts_at, expires_at: null, perpetual: true, all_future_updates: true },
        ...{ product_id: shop.product_id, trial: false, features: [], max_borrow_seconds: 0 },
        ...{ in_grace: false, grace_until: null, updates_until: null },
      },
    ],
  });
  t.equal((await laptop.acquire()).generation, 2);
});

t.test('a dated entitlement is listed as expired from the instant of its end', async (t) => {
  const { customer, clock, admin } = await licensedPair(t, { duration_days: 30 });
  const read = async () => (await customer.get('/auth/entitlements')).authorizations[0];
  const { starts_at, expires_at } = await read();
  t.equal(Date.parse(expires_at) - Date.parse(starts_at), 30 * 86_400_000);
  await clock.advanceTo(Date.parse(expires_at) - 1);
  t.has(await read(), { status: 'active', perpetual: false, all_future_updates: false });
  await clock.advanceTo(expires_at);
  t.has(await read(), { status: 'expired' });
  t.equal((await admin.get('/admin/authorizations?status=expired')).authorizations.length, 1);
  t.same((await admin.get('/admin/authorizations?status=active')).authorizations, []);
});

t.test('a code works however it was typed or pasted', async (t) => {
  const { customer, code, authorization_id } = await licensedPair(t);
  const fullWidth = (text) => text.replace(/./g, (char) => String.fromCharCode(char.charCodeAt(0) + 0xfee0));
  const separators = ['', ' ', '\r\n', '\t', '\u00a0', '\u3000', '\u00ad', '\u200b', ...'‐‑‒–—―−﹣ーｰ─⁃'];
  for (const typed of [
    code.toLowerCase(),
    fullWidth(code.toLowerCase()),
    `\ufeff ${code}\n`,
    ...separators.map((separator) => code.replaceAll('-', separator)),
  ]) {
    t.has(await activate(customer, typed), { data: { authorization_id } }, JSON.stringify(typed.slice(4, 8)));
  }
  t.has(await activate(customer, ' - '), { status: 404, error: 'code_not_found' });
});

t.test('a raced code makes one authorization, for one user', async (t) => {
  const { shop, database } = await licensedPair(t);
  const other = await startServer(t, { database });
  const code = await shop.issueCode('raced');
  const buyers = await Promise.all([shop.newCustomer(), shop.newCustomer()]);
  const tries = buyers.map((buyer) => [buyer, buyer, apiAs(other.url, buyer.token)].map((api) => activate(api, code)));
  const outcomes = await Promise.all(
    tries.map(async (own) => [...new Set((await Promise.all(own)).map((a) => a.error ?? a.data.authorization_id))]),
  );
  const { authorizations } = await other.admin.get('/admin/authorizations?order_id=raced');
  t.same(outcomes.sort(), [[authorizations[0].authorization_id], ['code_already_used']]);
  t.same(await database.sql('select count(*)::int from authorizations'), [{ count: 2 }]);
});

t.test('typing a code again restores the original policy and revives nothing', async (t) => {
  const { customer, code, authorization_id, admin, shop } = await licensedPair(t);
  await admin.patch(`/admin/products/${shop.product_id}`, { auth_type: 'account', duration_days: 7, max_devices: 3 });
  const original = { authorization_id, auth_type: 'device', expires_at: null };
  t.has((await activate(customer, code)).data, { ...original, status: 'active' });
  t.has(await admin.patch(`/admin/authorizations/${authorization_id}`, { status: 'cancelled' }), { max_devices: 1 });
  t.has((await activate(customer, code)).data, { ...original, status: 'cancelled' });

  const later = await shop.issueCode();
  t.has((await activate(customer, later)).data, { auth_type: 'account', perpetual: false });
  t.has(await activate(customer, later), { status: 409, error: 'code_already_used' });
});

t.test("another application's code looks exactly like an unknown one, and stays unused", async (t) => {
  const { customer, admin } = await licensedPair(t);
  const code = await (await openShop(admin)).issueCode();
  const { headers: _, ...unknown } = await activate(customer, 'BBBBB-BBBBB-BBBBB-BBBBB');
  const { headers: __, ...foreign } = await activate(customer, code);
  t.strictSame(foreign, unknown);
  t.has(unknown, { status: 404, error: 'code_not_found' });
  t.has(await admin.get(`/admin/codes?code=${code}`), { codes: [{ status: 'unused' }] });
});

t.test('past the limit every guess by that user is refused, on every server, and nothing else is', async (t) => {
  const { customer, shop, laptop, clock, database } = await licensedPair(t);
  const elsewhere = apiAs((await startServer(t, { database })).url, customer.token);
  const code = await shop.issueCode();
  // A guesser is the same at any address.
  t.equal(await useUpGuesses(customer, (n) => from(`192.0.2.${n}`)), MAX_WRONG_GUESSES);
  const refusal = await activate(elsewhere, code);
  t.has(refusal, { status: 429, error: 'rate_limited' });
  t.equal((await laptop.acquire()).generation, 1);
  t.has(await activate(await shop.newCustomer(), await shop.issueCode(), from('192.0.2.1')), { status: 200 });
  await clock.advance(Number(refusal.headers['retry-after']));
  t.has(await activate(customer, code), { status: 200 });
});

t.test('a licence can be used at once, even if the clock has just gone back', async (t) => {
  const { clock, laptop } = await licensedPair(t);
  await clock.advance(-3600);
  t.ok((await laptop.bind()).binding_id);
  t.has(await laptop.tryAcquire(), { status: 200 });
});

t.test("trying somebody else's code counts as a failed guess", async (t) => {
  const { shop, code } = await licensedPair(t);
  const stranger = await shop.newCustomer();
  await Promise.all(Array.from({ length: MAX_WRONG_GUESSES }, () => activate(stranger, code)));
  t.has(await activate(stranger, code), { status: 429 });
});

t.test('many users fill the limit of their address, which a proxy on this machine passes on', async (t) => {
  const { customer, code, shop, database } = await licensedPair(t);
  const guesser = await shop.newCustomer();
  // Only the last entry is the proxy's own word.
  await activate(guesser, 'WRONG', from('192.0.2.100, 192.0.2.1'));
  await activate(guesser, 'WRONG', from('2001:db8:0:1::1'));
  const groups = ['192.0.2.1', '2001:db8:0:1::2', '192.0.2.100'].flatMap((address) => codeGuess(address, '').groups);
  await database.sql('update failed_guesses set failures = $1 where source = any($2)', [MAX_WRONG_IN_GROUP, groups]);
  for (const [address, status] of [
    ['192.0.2.1', 429],
    ['::ffff:192.0.2.1', 429],
    ['192.0.2.100', 200],
    ['2001:db8:0:1::ffff', 429],
    ['2001:db8:0:2::1', 200],
  ]) {
    t.has(await activate(customer, code, from(address)), { status }, `${address}`);
  }
});
