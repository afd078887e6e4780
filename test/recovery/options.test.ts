import t from 'tap';
import { recover } from '../../src/recovery/recover.ts';
import { apiAs, newUser } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { member, team } from '../support/pools.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const DAY = 86_400;

async function recovered(t, server) {
  const { database } = server;
  await server.stop();
  const report = await until(() => recover(database.url, 600).catch(() => false));
  return { ...(await startServer(t, { database })), report };
}

async function newSeat({ admin }, { product_id, application_id }) {
  const buyer = await newUser(admin, 'buyer', 'customer', ['license:read', 'license:activate'], application_id);
  const { codes } = await admin.post('/admin/codes', { product_id, count: 1 });
  return device(buyer, (await buyer.post('/authorizations/activate', { code: codes[0] })).authorization_id);
}

t.test('a product that begins to lend after a recovery keeps no new buyer waiting', async (t) => {
  const { server, clock, shop } = await licensedPair(t);
  const again = await recovered(t, server);
  t.same(again.report.lending, []);
  await clock.advanceTo(again.report.heldUntil);
  await again.admin.patch(`/admin/products/${shop.product_id}`, { max_borrow_seconds: 30 * DAY });
  t.has(await (await newSeat(again, shop)).tryAcquire(), { status: 200 });
});

t.test('lowering the limit after a recovery forgets no lost loan, and nor does a second recovery', async (t) => {
  const { server, clock, shop } = await licensedPair(t, { max_borrow_seconds: DAY });
  const heldUntil = new Date(Date.parse(await clock.now()) + DAY * 1000).toISOString();
  const first = await recovered(t, server);
  await first.admin.patch(`/admin/products/${shop.product_id}`, { max_borrow_seconds: 60 });
  await clock.advance(1);
  const second = await recovered(t, first);
  t.same(second.report.lending, [{ name: 'Darkroom Pro', heldUntil }]);
  t.has(await (await newSeat(second, shop)).tryAcquire(), { error: 'lease_conflict', retry_after: heldUntil });
});

t.test("a recovery's hold is nobody's on the timeline, whose pages lose no lease", async (t) => {
  const { server, clock, customer, laptop, authorization_id } = await licensedPair(t);
  await laptop.release(await laptop.acquire());
  const before = await laptop.release(await laptop.acquire());
  await clock.advance(DAY);
  const again = await recovered(t, server);
  const timeline = (query = '') => again.admin.get(`/admin/authorizations/${authorization_id}/timeline${query}`);
  const released = { generation: 2, outcome: 'released', ends_at: before.expires_at };
  t.has(await timeline(), { recovery_until: again.report.heldUntil, holds: [released] });

  await clock.advanceTo(again.report.heldUntil);
  const { generation } = await device(apiAs(again.url, customer.token), authorization_id, laptop.device_id).acquire();
  let cursor = '';
  for (const hold of [{ generation, outcome: 'held' }, released, { generation: 1 }]) {
    const page = await timeline(`?limit=1${cursor}`);
    t.has(page.holds, [hold]);
    t.equal(page.next_cursor === null, hold.generation === 1);
    cursor = `&cursor=${page.next_cursor}`;
  }
});

t.test("a pool grants no seat during a recovery's hold, not even a new one, and names no holder", async (t) => {
  const { server, clock, alice, pool, pool_id } = await team(t, 1);
  await alice.release(await alice.acquire());
  const again = await recovered(t, server);
  const { heldUntil } = again.report;
  await again.admin.patch(pool, { seats: 2 });
  const held = { held_until: heldUntil, user_name: null };
  t.has((await again.admin.get(`${pool}/seats`)).seats, [held, held]);
  const returning = member(apiAs(again.url, alice.token), pool_id);
  t.has(await returning.tryAcquire(), { error: 'lease_conflict', retry_after: heldUntil });
  await clock.advanceTo(heldUntil);
  t.ok((await returning.acquire()).generation > 1e15);
});
