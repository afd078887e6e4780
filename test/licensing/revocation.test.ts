import t from 'tap';
import { apiAs } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { lockWaiters } from '../support/locks.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const byStatus = (status) => ({
  route: (sale) => `/admin/authorizations/${sale.authorization_id}`,
  ...{ stop: { status }, restore: { status: 'active' } },
  ...{ refusal: 'authorization_inactive', afterRestore: 'lease_revoked' },
});
const byDisabling = (route) => ({
  route,
  ...{ stop: { disabled: true }, restore: { disabled: false } },
  ...{ refusal: 'invalid_token', afterRestore: undefined },
});

/** Resolves once a revocation has looked for the transactions in flight more than once, and so is waiting for one. */
async function seenWaiting(database, orElse = async () => false) {
  const LAST_LOOK = `select max(query_start)::text as at from pg_stat_activity
    where datname = current_database() and query like '%pg_locks%' and pid <> pg_backend_pid() and application_name = 'leasehold'`;
  const looks = new Set();
  await until(async () => looks.add((await database.sql(LAST_LOOK))[0].at).size > 3 || (await orElse()));
}

const WAYS = {
  'disabling the authorization': byStatus('disabled'),
  'cancelling the authorization': byStatus('cancelled'),
  'refunding the authorization': byStatus('refunded'),
  'disabling the user': byDisabling((sale) => `/admin/users/${sale.customer.user_id}`),
  'disabling the application': byDisabling((sale) => `/admin/applications/${sale.shop.application_id}`),
};

for (const [name, { route, stop, restore, refusal, afterRestore }] of Object.entries(WAYS)) {
  t.test(`${name} stops renewal and fails the fence, and restoring keeps the window`, async (t) => {
    const sale = await licensedPair(t);
    const { admin, laptop, clock, authorization_id } = sale;
    const lease = await laptop.acquire();
    await admin.patch(route(sale), stop);
    await clock.advance(10);
    t.has(await laptop.tryHeartbeat(lease), { error: refusal });
    t.has(await admin.post('/fence/check', { authorization_id, generation: 1 }), { valid: false });
    await admin.patch(route(sale), restore);
    t.has(await laptop.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
    t.equal((await laptop.tryHeartbeat(lease)).error, afterRestore);
    t.has(await admin.post('/fence/check', { authorization_id, generation: 1 }), { valid: !afterRestore });
  });
}

t.test('a token that is revoked or expires stops renewal, and keeps the window', async (t) => {
  const { admin, customer, shop, laptop, clock } = await licensedPair(t);
  const { access_token } = await admin.post('/admin/tokens', {
    ...{ user_id: customer.user_id, application_id: shop.application_id },
    ...{ scopes: ['license:read', 'license:activate'], ttl_seconds: 60 },
  });
  const renewed = device(apiAs(admin.url, access_token), laptop.authorization_id, laptop.device_id);
  const lease = await laptop.acquire();
  await admin.delete(`/admin/tokens/${customer.token_id}`);
  t.has(await laptop.tryHeartbeat(lease), { status: 401 });
  t.has(await renewed.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at });
  await clock.advance(60);
  t.has(await renewed.tryHeartbeat(lease), { status: 401 });
});

t.test('no revocation is answered, on any server, while a heartbeat that it forbids can still commit', async (t) => {
  const { admin, database, shop, clock } = await licensedPair(t);
  const other = (await startServer(t, { database })).admin;
  const revocations = {
    token: ({ customer }) => other.delete(`/admin/tokens/${customer.token_id}`),
    'disabled user': ({ customer }) => other.patch(`/admin/users/${customer.user_id}`, { disabled: true }),
    'deleted user': ({ customer }) => other.delete(`/admin/users/${customer.user_id}`),
    status: ({ authorization_id }) => other.patch(`/admin/authorizations/${authorization_id}`, { status: 'disabled' }),
    refund: () => other.post('/admin/orders/refund/refund'),
    unbinding: ({ customer }, { binding_id }) =>
      apiAs(other.url, customer.token).delete(`/auth/bindings/${binding_id}`),
    application: () => other.patch(`/admin/applications/${shop.application_id}`, { disabled: true }),
  };
  for (const [name, revoke] of Object.entries(revocations)) {
    const sale = await shop.sell(name);
    const laptop = device(sale.customer, sale.authorization_id);
    const [lease, binding] = [await laptop.acquire(), await laptop.bind()];
    await clock.advance(1);
    // The heartbeat reads its token and decides, and then stalls on its write.
    const resume = await database.hold('lock table leases in share mode');
    const heartbeat = laptop.heartbeat(lease);
    await until(async () => (await lockWaiters(database)) === 1);
    let answered = false;
    const revocation = revoke(sale, binding).then(() => (answered = true));
    await seenWaiting(database, async () => answered || (await lockWaiters(database)) === 2);
    t.notOk(answered, name);
    await resume();
    await revocation;
    const { held_until } = await admin.get(`/admin/authorizations/${sale.authorization_id}`);
    t.equal(held_until, (await heartbeat).expires_at);
    t.not((await laptop.tryHeartbeat(lease)).status, 200);
  }
});

t.test('a revocation waits for no transaction that began after it, so a stream cannot starve it', async (t) => {
  const { admin, database, customer, server, shop } = await licensedPair(t);
  const bystander = await shop.sell();
  const tablet = device(bystander.customer, bystander.authorization_id);
  const lease = await tablet.acquire();
  async function beginTransaction() {
    let ended;
    const end = await new Promise((begun) => {
      ended = server.app.services.db.transaction(async (tx) => {
        await tx.query('set local idle_in_transaction_session_timeout = 0');
        await new Promise(begun);
      });
    });
    return () => Promise.all([end(), ended]);
  }

  const endEarlier = await beginTransaction();
  const revocation = admin.send('DELETE', `/admin/tokens/${customer.token_id}`);
  await seenWaiting(database);
  const endLater = await beginTransaction();
  t.has(await tablet.tryHeartbeat(lease), { status: 200 }, 'batches go on meanwhile');
  await endEarlier();
  t.has(await revocation, { status: 200 });
  await endLater();
});
