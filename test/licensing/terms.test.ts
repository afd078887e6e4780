import t from 'tap';
import { announceEnds } from '../../src/licensing/authorizations/end-notices.ts';
import { apiAs } from '../support/api.ts';
import { device, openShop } from '../support/licensing.ts';
import { member } from '../support/pools.ts';
import { recovered } from '../support/recovery.ts';
import { startServer } from '../support/server.ts';

const DAY = 86_400;
const policy = { grace_days: 3, max_transfers: 2, max_borrow_seconds: 10 * DAY };
// No worker runs, so every event stays in the list of deliveries.
const server = await startServer(t, { workers: false });
const { admin } = server;
const [clock, shop] = [await server.database.stopClock(), await openShop(admin, policy)];
const { customer, authorization_id } = await shop.sell();
const laptop = device(customer, authorization_id);
const inDays = async (days) => new Date(Date.parse(await clock.now()) + days * DAY * 1000).toISOString();

let version = 0;
async function sell(order, item) {
  const body = { version: ++version, items: [{ item_id: 'a', product_id: shop.product_id, ...item }] };
  const { items } = await admin.put(`/admin/orders/${order}`, body);
  return customer.post('/authorizations/activate', { code: items[0].codes[0] });
}
const programOf = (licence) =>
  licence.pool_id ? member(customer, licence.pool_id) : device(customer, licence.authorization_id);

for (const [kind, seats] of [['authorization'], ['pool', 2]]) {
  t.test(`an ending ${kind} is announced, runs on through its grace, and comes back when renewed`, async (t) => {
    await admin.post('/admin/webhooks', {
      name: kind,
      url: server.url,
      events: [`${kind}.expiring`, `${kind}.expired`],
    });
    const events = async () =>
      (await admin.get(`/admin/deliveries?webhook=${kind}`)).deliveries
        .filter(({ data }) => data.order_id === kind)
        .reverse();
    const [ends_at, grace_until] = [await inDays(8), await inDays(11)];
    const program = programOf(await sell(kind, { seats, ends_at }));
    async function after(days) {
      await clock.advance(days * DAY);
      await Promise.all([1, 2].map(() => announceEnds(server.app.services)));
      return sell(kind, { seats, ends_at });
    }
    t.has(await after(0), { in_grace: false, grace_until: null });
    t.same(await events(), []);
    await after(2);
    t.has(await after(6), { status: 'active', expires_at: ends_at, in_grace: true, grace_until });
    const loan = await program.acquire({ borrow_seconds: 10 * DAY });
    t.equal(loan.expires_at, grace_until);
    t.has(await after(3), { status: 'expired', in_grace: false });
    t.has(await program.tryHeartbeat(loan), { error: 'authorization_inactive', reason: 'expired' });
    t.has(await program.tryAcquire(), { error: 'authorization_inactive', reason: 'expired' });

    const data = { order_id: kind, expires_at: ends_at, grace_until };
    t.match(await events(), {
      length: 2,
      0: { type: `${kind}.expiring`, data },
      1: { type: `${kind}.expired`, data },
    });
    await sell(kind, { seats, ends_at: await inDays(5) });
    t.has(await program.tryAcquire(), { status: 200 });
    await announceEnds(server.app.services);
    t.equal((await events()).length, 3, 'a new end is announced afresh');
  });

  t.test(`an ${kind} with a year of updates runs only the builds of that year`, async (t) => {
    const licence = await sell(`updates-${kind}`, { seats, updates_until: '2028-01-04' });
    t.has(licence, {
      updates_until: '2028-01-04T23:59:59.000Z',
      ...(!seats && { perpetual: true, all_future_updates: false }),
    });
    const program = programOf(licence);
    for (const built_at of [undefined, '2028-01-05']) {
      t.has(await program.tryAcquire({ built_at }), { status: 403, error: 'version_not_covered' });
    }
    t.match(await program.tryAcquire({ built_at: 'today' }), { status: 400, detail: /^built_at/ });
    await program.release(await program.acquire({ built_at: '2028-01-04T12:00:00Z' }));
    await sell(`updates-${kind}`, { seats });
    t.has(await program.tryAcquire(), { status: 200 });
  });
}

t.test('a licence moves to new devices only as often as its product allows', async (t) => {
  await laptop.release(await laptop.acquire());
  const [second, third, fourth] = [1, 2, 3].map(() => device(customer, authorization_id));
  const tryTransfer = ({ device_id }) =>
    customer.send('POST', '/auth/leases/transfer', { authorization_id, device_id });
  async function tryUnbind() {
    const { bindings } = await customer.get(`/auth/bindings?authorization_id=${authorization_id}`);
    return customer.send('DELETE', `/auth/bindings/${bindings[0].binding_id}`);
  }
  const retry_after = await inDays(30);
  await second.transfer();
  await second.release(await second.acquire());
  await clock.advance(DAY);
  await tryUnbind();
  await third.release(await third.acquire());
  const refusal = { status: 409, error: 'transfer_limit_reached', retry_after };
  t.has(await tryTransfer(fourth), refusal);
  t.has(await tryUnbind(), refusal, 'unbinding is no way round');
  t.has(await tryTransfer(third), { status: 200 });

  await clock.advanceTo(retry_after);
  await fourth.transfer();
  await fourth.release(await fourth.acquire());
  t.has(await tryTransfer(laptop), { error: 'transfer_limit_reached' });
  await admin.delete(`/admin/authorizations/${authorization_id}/transfers`);
  t.has(await tryTransfer(laptop), { status: 200 });
});

t.test("a heartbeat renews a loan, as far as the product's limit allows", async (t) => {
  const program = programOf(await sell('renewing', {}));
  const lease = await program.acquire({ borrow_seconds: DAY });
  const renew = (borrow_seconds) =>
    customer.post('/auth/leases/heartbeat', { ...program.claim(lease), borrow_seconds });
  await clock.advance(3600);
  t.has(await renew(DAY), { expires_at: await inDays(1) });
  t.has(await renew(1e15), { expires_at: await inDays(10) });
  t.has(await renew(1), { expires_at: await inDays(10) });
});

t.test('after a recovery, others wait for a loan as if its lost renewals had happened', async (t) => {
  async function borrow(order, borrow_seconds, renews) {
    const program = programOf(await sell(order, {}));
    const lease = await program.acquire({ borrow_seconds });
    if (renews) await customer.post('/auth/leases/heartbeat', { ...program.claim(lease), borrow_seconds });
    return program.claim(lease);
  }
  const [open, past, fixed] = [
    await borrow('open', 3 * DAY, true),
    await borrow('past', DAY, true),
    await borrow('fixed', 3 * DAY),
  ];
  await clock.advance(2 * DAY);
  const api = apiAs((await recovered(t, server)).url, customer.token);
  for (const [claim, days, error] of [
    [open, 3, undefined],
    [past, 1, 'lease_revoked'],
    [fixed, 1, undefined],
  ]) {
    const refusal = await device(api, claim.authorization_id).tryAcquire();
    t.has(refusal, { error: 'lease_conflict', retry_after: await inDays(days) });
    t.equal((await api.send('POST', '/auth/leases/heartbeat', claim)).error, error);
  }
});
