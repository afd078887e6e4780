import { randomUUID } from 'node:crypto';
import t from 'tap';
import { Api, importCodes, LicenseClient } from '../../src/client/index.ts';
import { recover } from '../../src/recovery/recover.ts';
import { apiAs, newUser } from '../support/api.ts';
import { consoleAs } from '../support/console.ts';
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

const newBuyer = ({ admin }, { application_id }) =>
  newUser(admin, randomUUID(), 'customer', ['license:read', 'license:activate'], application_id);

async function newSeat(server, shop, code?) {
  const buyer = await newBuyer(server, shop);
  code ??= (await server.admin.post('/admin/codes', { product_id: shop.product_id, count: 1 })).codes[0];
  return device(buyer, (await buyer.post('/authorizations/activate', { code })).authorization_id);
}

t.test('only a seat that the lost history could have lent waits for its loan, and says so', async (t) => {
  const { server, clock, shop, customer, authorization_id } = await licensedPair(t, {
    max_borrow_seconds: DAY,
    trial_days: 14,
  });
  const { product_id } = shop;
  const unused = await shop.issueCode();
  const pool = { product_id, name: 'Studio', seats: 0, member_ids: [customer.user_id] };
  const oldPool = await server.admin.post('/admin/pools', pool);
  const again = await recovered(t, server);
  const [{ heldUntil }] = again.report.lending;
  const { admin, url } = again;
  const returning = apiAs(url, customer.token);
  await clock.advance(1);
  const early = await newSeat(again, shop);
  t.has(await early.tryAcquire(), { reason: 'recovery', retry_after: again.report.heldUntil });
  await clock.advanceTo(again.report.heldUntil);

  const imported = randomUUID();
  await importCodes(new Api(admin), `code\n${imported}`, { product_id });
  await admin.patch(`/admin/pools/${oldPool.pool_id}`, { seats: 1 });
  for (const [what, seat] of Object.entries({
    'a seat on record': device(returning, authorization_id),
    'an unused code': await newSeat(again, shop, unused),
    'an imported code': await newSeat(again, shop, imported),
    'a pool on record': member(returning, oldPool.pool_id),
  })) {
    t.has(await seat.tryAcquire(), { error: 'lease_conflict', reason: 'recovery', retry_after: heldUntil }, what);
  }

  const trial = await returning.post('/authorizations/trial', { product_id, device_id: randomUUID() });
  const newPool = await admin.post('/admin/pools', { ...pool, name: 'Annex', seats: 1 });
  for (const [what, seat] of Object.entries({
    'a new code': early,
    'a new trial': device(returning, trial.authorization_id),
    'a new pool': member(returning, newPool.pool_id),
  })) {
    t.has(await seat.tryAcquire({ borrow_seconds: DAY }), { status: 200 }, what);
    t.has(await seat.tryAcquire(), { error: 'lease_conflict', reason: undefined }, 'a holder is no recovery');
  }

  t.has(await admin.get(`/admin/authorizations/${authorization_id}`), { held_until: null, recovery_until: heldUntil });
  t.has(await admin.get(`/admin/pools/${oldPool.pool_id}`), { seats_in_use: 0 });
  const staff = await consoleAs(again);
  for (const page of ['authorizations', `pools/${oldPool.pool_id}`])
    t.match(await staff.words(`/console/${page}`), /recovery until \S/);

  const store = { deviceId: async () => randomUUID(), readTokens: async () => ({ access_token: customer.token }) };
  const seat = new LicenseClient({ url, clientId: shop.client_id, store }).holdSeat(
    { authorization_id },
    { work() {} },
  );
  await until(() => seat.status.state === 'waiting');
  t.has(seat.status, { reason: 'recovery' });
  await seat.close();
});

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
  const unused = await shop.issueCode();
  const first = await recovered(t, server);
  await first.admin.patch(`/admin/products/${shop.product_id}`, { max_borrow_seconds: 60 });
  await clock.advance(1);
  const second = await recovered(t, first);
  t.same(second.report.lending, [{ name: 'Darkroom Pro', heldUntil }]);
  t.has(await (await newSeat(second, shop, unused)).tryAcquire(), { error: 'lease_conflict', retry_after: heldUntil });
});

t.test('a limit that the backup missed is honoured by raising it again and recovering once more', async (t) => {
  const { server, clock, shop, customer, authorization_id } = await licensedPair(t);
  const unused = await shop.issueCode();
  const first = await recovered(t, server);
  await first.admin.patch(`/admin/products/${shop.product_id}`, { max_borrow_seconds: DAY });
  await clock.advance(1);
  const retry_after = new Date(Date.parse(await clock.now()) + DAY * 1000).toISOString();
  const second = await recovered(t, first);
  await clock.advanceTo(second.report.heldUntil);
  for (const seat of [device(apiAs(second.url, customer.token), authorization_id), await newSeat(second, shop, unused)])
    t.has(await seat.tryAcquire(), { reason: 'recovery', retry_after });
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
  const held = { recovery_until: heldUntil, held_until: null, user_name: null };
  t.has((await again.admin.get(`${pool}/seats`)).seats, [held, held]);
  const returning = member(apiAs(again.url, alice.token), pool_id);
  t.has(await returning.tryAcquire(), { error: 'lease_conflict', retry_after: heldUntil });
  await clock.advanceTo(heldUntil);
  t.ok((await returning.acquire()).generation > 1e15);
});
