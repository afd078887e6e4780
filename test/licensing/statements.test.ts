import t from 'tap';
import { runCli } from '../support/cli.ts';
import { consoleAs } from '../support/console.ts';
import { device, licensedPair, openShop } from '../support/licensing.ts';
import { member } from '../support/pools.ts';

const { server, admin, database, shop, customer } = await licensedPair(t);
const { product_id, application_id } = shop;
const product = async (name, policy) =>
  (await admin.post('/admin/products', { application_id, name, auth_type: 'device', duration_days: 0, ...policy }))
    .product_id;
const tryState = (order, version, item, more = {}) =>
  admin.send('PUT', `/admin/orders/${order}`, { version, items: [{ item_id: 'a', product_id, ...item }], ...more });
const state = async (...statement) => (await tryState(...statement)).data.items[0];
const activate = (code, buyer = customer) => buyer.post('/authorizations/activate', { code });
const END = '2090-01-04T00:00:00.000Z';

t.test('an upgrade and a renewal reach the same licence, and its program keeps its lease', async (t) => {
  const { codes } = await state('up', 1, { ends_at: '2089-01-04' }, { email: 'buyer@example.com' });
  const { authorization_id, expires_at } = await activate(codes[0]);
  t.equal(expires_at, '2089-01-04T23:59:59.000Z');
  const laptop = device(customer, authorization_id);
  const lease = await laptop.acquire();
  const studio = await product('Studio', { features: ['hdr'], max_devices: 3 });
  t.has(await state('up', 2, { product_id: studio, ends_at: END }), { codes });
  const path = `/admin/authorizations/${authorization_id}`;
  t.has(await admin.get(path), { features: ['hdr'], max_devices: 3, expires_at: END, order_id: 'up' });
  t.has(await laptop.tryHeartbeat(lease), { status: 200 });
  t.has(await admin.get('/admin/orders/up'), { version: 2, email: 'buyer@example.com', refunded: false });

  await state('up', 3, { product_id: await product('Monthly', { duration_days: 30 }) });
  const { starts_at, ...monthly } = await admin.get(path);
  t.equal(Date.parse(monthly.expires_at) - Date.parse(starts_at), 30 * 86_400_000, "with no end, the product's days");
});

t.test("an item with seats is a pool, which its code's first user joins", async (t) => {
  const { codes, pool_id } = await state('team', 1, { seats: 2 });
  t.has(await activate(codes[0]), { pool_id, seats: 2, status: 'active', name: 'Darkroom Pro (team)' });
  t.has(await activate(codes[0]), { pool_id });
  await t.rejects(activate(codes[0], await shop.newCustomer()), /code_already_used/);
  const floater = member(customer, pool_id);
  const lease = await floater.acquire();

  await state('team', 2, { seats: 3, ends_at: END });
  t.has(await admin.get(`/admin/pools/${pool_id}`), { seats: 3, expires_at: END });
  t.has(await admin.get(`/admin/authorizations/${lease.authorization_id}`), { expires_at: END });
  t.strictSame((await state('team', 3, { status: 'cancelled' })).codes, []);
  t.has(await floater.tryHeartbeat(lease), { error: 'authorization_inactive' });
  t.has(await state('team', 4, { seats: 3 }), { codes, pool_id });
  t.has(await floater.tryAcquire(), { status: 200 });
  await admin.post('/admin/orders/team/refund');
  await state('team', 5, { seats: 4 });
  t.has(await admin.get(`/admin/pools/${pool_id}`), { status: 'disabled' });
  await admin.delete('/admin/orders/team/refund');
  t.has(await admin.get(`/admin/pools/${pool_id}`), { seats: 4 });
});

t.test('an order that the call for codes placed is the same order', async (t) => {
  const { codes } = await admin.post('/admin/codes', { product_id, count: 2, order_id: 'old' });
  t.has(await state('old', 0, { item_id: 'default', quantity: 2, ends_at: END }), { codes });
  t.has(await activate(codes[0]), { expires_at: END });
  t.same(await admin.post('/admin/codes', { product_id, count: 2, order_id: 'old' }), { codes });
});

t.test('a statement with a mistake is refused whole, by its field', async (t) => {
  await state('wrong', 1, {});
  const elsewhere = await openShop(admin, { name: 'Another' });
  for (const [item, detail] of [
    [{ ends_at: '2028-02-30' }, /^items\.0\.ends_at must be a day/],
    [{ ends_at: '04/01/2028' }, /^items\.0\.ends_at must be a day/],
    [{ product_id: 'none' }, /^items\.0\.product_id names no product/],
    [{ product_id: elsewhere.product_id }, /same application and type/],
    [{ seats: 2 }, /seats cannot come or go/],
    [{ item_id: 'b', seats: 2, quantity: 2 }, /one pool/],
    [{ item_id: 'b', quantity: 10_000 }, /10000 codes and seats/],
    [{ qty: 2 }, /qty is not a known field/],
  ]) {
    t.match(await tryState('wrong', 2, item), { detail });
  }
  t.match(await tryState('wrong', 2, {}, { email: 'a@example.com, b@example.com' }), { status: 400, detail: /^email/ });
  t.has(await tryState('unplaced', 1, { product_id: 'none' }), { status: 404 });
  t.has(await admin.send('GET', '/admin/orders/unplaced'), { error: 'order_not_found' });
  t.has(await admin.get('/admin/orders/wrong'), { version: 1 });
});

t.test('a deleted user leaves nothing personal, and their licence can be given to someone', async (t) => {
  const leaver = await shop.newCustomer('private-name');
  const email = 'private@example.com';
  const [own, team] = [await state('gone', 1, {}, { email }), await state('gone-team', 1, { seats: 1 }, { email })];
  const { authorization_id } = await activate(own.codes[0], leaver);
  await activate(team.codes[0], leaver);
  const [laptop, desktop] = [1, 2].map(() => device(leaver, authorization_id));
  await laptop.release(await laptop.acquire({ device_name: 'private laptop' }));
  await desktop.transfer();
  const lease = await desktop.acquire({ device_name: 'private desktop' });
  await member(leaver, team.pool_id).acquire({ device_name: 'private tablet' });

  await admin.delete(`/admin/users/${leaver.user_id}`);
  const holding = await database.sql(`
    select table_name from information_schema.tables where table_schema = current_schema()
      and query_to_xml(format('table %I', table_name), false, false, '')::text ~ 'private[- @]'`);
  t.same(holding, []);

  await admin.patch(`/admin/authorizations/${authorization_id}`, { user_id: customer.user_id });
  const heir = device(customer, authorization_id);
  t.has(await heir.tryAcquire(), { error: 'lease_conflict', retry_after: lease.expires_at }, 'after the open window');
});

t.test('staff do the same from the command line and the console', async (t) => {
  const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: admin.token };
  const run = (line) => runCli(t, line.split(' '), env);
  t.match(await run(`order set by-hand --product ${product_id} --quantity 2`), { code: 0, stdout: /default .* 2 / });
  t.match(await run('order set by-hand --email nobody'), { code: 1, stderr: /email must be an email address/ });
  t.match(await run('order set by-hand --ends 2090-05-06'), { code: 0, stdout: / 2 .*2090-05-06/ });

  const staff = await consoleAs(server);
  const page = '/console/orders/by-hand';
  await staff.act(page, 'refund');
  t.match(await staff.words(page), /refunded 6 May 2090/);
  await staff.act(page, 'lift');
  const { authorization_id } = await activate((await admin.get('/admin/orders/by-hand')).items[0].codes[0]);
  const heir = await shop.newCustomer('heir');
  await staff.act(`/console/authorizations/${authorization_id}`, 'give', { name: 'heir' });
  await staff.act(`/console/authorizations/${authorization_id}`, 'terms', { product_id, expires_at: '' });
  t.has(await heir.get('/auth/entitlements'), { authorizations: [{ authorization_id, perpetual: true }] });
  t.match(await run(`authorization update ${authorization_id} --ends 2091-01-01`), {
    stdout: /expires_at +2091-01-01/,
  });
});
