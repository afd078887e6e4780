import { randomUUID } from 'node:crypto';
import t from 'tap';
import { apiAs, newUser } from '../support/api.ts';
import { device, licensedPair, openShop } from '../support/licensing.ts';

t.test('every seat call checks token, scope, ownership, type and status, in that order', async (t) => {
  const { admin, shop, server } = await licensedPair(t);
  const { customer, authorization_id: dead } = await shop.sell();
  await admin.patch(`/admin/products/${shop.product_id}`, { auth_type: 'account' });
  const { authorization_id: seatless } = await customer.post('/authorizations/activate', {
    code: await shop.issueCode(),
  });
  for (const id of [dead, seatless]) await admin.patch(`/admin/authorizations/${id}`, { status: 'disabled' });
  const otherProgram = await admin.post('/admin/tokens', {
    user_id: customer.user_id,
    application_id: (await openShop(admin)).application_id,
    scopes: ['license:read', 'license:activate'],
  });
  const sameUser = apiAs(server.url, otherProgram.access_token);
  const stranger = await shop.newCustomer();

  for (const call of ['leases/acquire', 'leases/heartbeat', 'leases/release', 'leases/transfer', 'bindings']) {
    const ask = async (api, authorization_id) => {
      const ids = { device_id: randomUUID(), instance_id: randomUUID(), lease_id: 'none', generation: 1 };
      const { status, error, detail } = await api.send('POST', `/auth/${call}`, { authorization_id, ...ids });
      return status === 404 ? [status, error, detail] : [status, error];
    };
    t.same(await ask(apiAs(server.url, 'unknown'), seatless), [401, 'invalid_token']);
    t.same(await ask(admin, seatless), [403, 'insufficient_scope']);
    for (const answer of [ask(stranger, seatless), ask(sameUser, seatless), ask(customer, 'auth_none')]) {
      t.same(await answer, [404, 'authorization_not_found', undefined]);
    }
    t.same(await ask(customer, seatless), [400, 'unsupported_authorization_type']);
    t.same(await ask(customer, dead), [403, 'authorization_inactive']);
  }
  for (const api of [stranger, sameUser]) {
    t.same((await api.get('/auth/entitlements')).authorizations, []);
    t.has(await api.send('GET', `/auth/bindings?authorization_id=${dead}`), { error: 'authorization_not_found' });
  }
});

t.test('a token that may only read can keep and release a lease, but not take one', async (t) => {
  const { admin, shop, customer, laptop } = await licensedPair(t);
  const { access_token } = await admin.post('/admin/tokens', {
    user_id: customer.user_id,
    application_id: shop.application_id,
    scopes: ['license:read'],
  });
  const reader = device(apiAs(admin.url, access_token), laptop.authorization_id, laptop.device_id);
  t.has(await reader.tryAcquire(), { status: 403, error: 'insufficient_scope' });
  await t.rejects(reader.transfer(), /insufficient_scope/);
  const lease = await laptop.acquire();
  t.has([await reader.tryHeartbeat(lease), await reader.tryRelease(lease)], [{ status: 200 }, { status: 200 }]);
});

t.test('the fence passes the latest generation for as long as its window is open', async (t) => {
  const { admin, laptop, desktop, clock, authorization_id } = await licensedPair(t);
  const check = (generation, id = authorization_id) => admin.post('/fence/check', { authorization_id: id, generation });
  const INVALID = { valid: false, expires_at: null };
  t.strictSame(await check(0), INVALID);
  const old = await laptop.acquire();
  await desktop.transfer();
  t.strictSame(await check(1), { valid: true, expires_at: old.expires_at }, 'a holder under transfer may save');
  t.strictSame([await check(2), await check(1, 'auth_none')], [INVALID, INVALID]);
  await clock.advanceTo(old.expires_at);
  t.strictSame(await check(1), INVALID);
  const lease = await desktop.acquire();
  t.has([await check(1), await check(2)], [INVALID, { valid: true }]);
  await desktop.release(lease);
  t.strictSame(await check(2), INVALID);
});

t.test("the fence needs its own scope, and an application's token sees only that application", async (t) => {
  const { admin, laptop, customer, shop, authorization_id } = await licensedPair(t);
  await laptop.acquire();
  const check = (api) => api.send('POST', '/fence/check', { authorization_id, generation: 1 });
  const backend = (name, { application_id }) => newUser(admin, name, 'admin', ['fence:check'], application_id);
  t.has(await check(customer), { error: 'insufficient_scope' });
  t.has(await check(await backend('own', shop)), { data: { valid: true } });
  t.has(await check(await backend('other', await openShop(admin))), { data: { valid: false } });
});

t.test('fence checks that arrive together each get their own answer, and none misses a revocation', async (t) => {
  const { admin, laptop, customer, authorization_id } = await licensedPair(t);
  await laptop.acquire();
  const check = (api, generation) => api.send('POST', '/fence/check', { authorization_id, generation });
  t.has(await Promise.all([check(admin, 2), check(customer, 1), check(admin, 1)]), [
    { data: { valid: false } },
    { error: 'insufficient_scope' },
    { data: { valid: true } },
  ]);

  let revoked = false;
  async function firstCheckAfterRevocation() {
    while (!revoked) await check(admin, 1);
    return (await check(admin, 1)).data.valid;
  }
  const backends = Array.from({ length: 20 }, firstCheckAfterRevocation);
  await admin.patch(`/admin/authorizations/${authorization_id}`, { status: 'refunded' });
  revoked = true;
  t.same(await Promise.all(backends), Array(20).fill(false));
});
