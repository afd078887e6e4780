import { parse } from 'csv-parse/sync';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { startExecutor } from '../support/executor.ts';
import { device, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const server = await startServer(t);
const { admin, url } = server;
await server.database.stopClock();
const staff = await consoleAs(server);
const shop = await openShop(admin, { duration_days: 30 });
const secretsOf = ({ text }) => [...text.matchAll(/<pre[^>]*>(.*?)<\/pre>/gs)].map(([, value]) => value);

t.test('the overview counts the seats that are held now, and the refusals', async (t) => {
  const [held, quit] = [await shop.sell(), await shop.sell()].map((sale) =>
    device(sale.customer, sale.authorization_id),
  );
  await held.acquire({ device_name: 'Workstation' });
  await held.tryAcquire();
  await quit.release(await quit.acquire({ device_name: 'Gone' }));
  const words = await staff.words('/console');
  t.match(words, /Seats in use 1 of 2 Refusals 1 .*Workstation.*lease_conflict/);
  t.notMatch(words, 'Gone');
});

t.test('the overview leaves out the seats that were refunded or removed from a pool', async (t) => {
  const own = await startServer(t);
  const { sell, product_id } = await openShop(own.admin);
  await sell('refunded');
  await own.admin.post('/admin/orders/refunded/refund');
  const { pool_id } = await own.admin.post('/admin/pools', { product_id, name: 'Team', seats: 10 });
  await own.admin.patch(`/admin/pools/${pool_id}`, { seats: 3 });
  t.match(await (await consoleAs(own)).words('/console'), 'Seats in use 0 of 3 ');
});

t.test('nobody waits for the count of very many seats, which a later load shows', async (t) => {
  const large = await startServer(t);
  await large.database.sql(
    `insert into leases (key) select new_id('auth') from generate_series(1, 60000); analyze leases`,
  );
  const unblock = await large.database.hold('lock table pool_grants');
  const viewer = await consoleAs(large);
  t.match(await viewer.words('/console'), 'Seats in use – being counted');
  await unblock();
  await until(async () => (await viewer.words('/console')).includes('Seats in use 0 of 60,000'));
});

t.test('a buyer is found by the start of a name, an order, a code as people type it, or an id', async (t) => {
  const { customer, code, authorization_id } = await shop.sell('SHOP-7');
  const find = (q) => staff.open(`/console/search?${new URLSearchParams({ q })}`);
  for (const q of [customer.name.slice(0, 18).toUpperCase(), ' SHOP-7 ', code.toLowerCase().replaceAll('-', ' ')]) {
    t.match((await find(q)).text, `href="/console/authorizations/${authorization_id}"`, q);
  }
  t.equal((await find(authorization_id)).url.pathname, `/console/authorizations/${authorization_id}`);
  for (const q of ['%', 'SHOP-', 'tab\there']) t.match(wordsOf(await find(q)), 'Nothing found');
});

t.test('an order is refunded, and an authorization extended, from their pages', async (t) => {
  const { authorization_id } = await shop.sell('a/b 1');
  const read = () => admin.get(`/admin/authorizations/${authorization_id}`);
  const before = await read();
  await staff.act(`/console/authorizations/${authorization_id}`, 'extend', { days: '2' });
  t.equal(Date.parse((await read()).expires_at) - Date.parse(before.expires_at), 2 * 86_400_000);
  await staff.act('/console/orders/a%2Fb%201', 'refund');
  t.match(await read(), { status: 'refunded' });
});

t.test('the export has every code once, and a formula in it stays text', async (t) => {
  const order_id = '=SUM(1,2) "é"';
  const { codes } = await admin.post('/admin/codes', { product_id: shop.product_id, count: 2500, order_id });
  const file = await staff.open(`/console/codes.csv?${new URLSearchParams({ order_id })}`);
  const rows = parse(file.text, { columns: true });
  t.match(file.headers.get('content-disposition'), 'attachment');
  t.same(rows.map(({ code }) => code).sort(), codes);
  t.same([...new Set(rows.map((row) => row.order_id))], [`'${order_id}`]);
  t.match((await staff.open('/console/codes.csv?order_id=none')).text, /^"code","status",.*\r\n$/);
});

t.test('a list goes on to its next page with its filter', async (t) => {
  const { codes } = await admin.post('/admin/codes', { product_id: shop.product_id, count: 30, order_id: 'PAGED' });
  const first = await staff.open('/console/codes?order_id=PAGED');
  const second = await staff.open(/rel="next" href="(.*?)"/.exec(first.text)[1].replaceAll('&#38;', '&'));
  t.same([first, second].flatMap((page) => [...new Set(wordsOf(page).match(/\w{5}(-\w{5}){3}/g))]).sort(), codes);
});

t.test("a product is edited under the API's own limits", async (t) => {
  const fields = { name: 'Darkroom Pro', auth_type: 'device', duration_days: '30', features: 'raw, hdr' };
  const edit = (max_devices) => staff.act(`/console/products/${shop.product_id}`, 'edit', { ...fields, max_devices });
  t.match(wordsOf(await edit('0')), 'Devices must be at least 1.');
  t.match(wordsOf(await edit('two')), 'Devices must be a whole number.');
  await edit('3');
  t.match(await admin.get(`/admin/products/${shop.product_id}`), { max_devices: 3, features: ['raw', 'hdr'] });
});

t.test('a user is made, given a link and a token, disabled and deleted', async (t) => {
  const { pathname } = (await staff.act('/console/users', 'create', { name: 'runner', role: 'member' })).url;
  t.match(secretsOf(await staff.act(pathname, 'link'))[0], `${url}/password?link=`);
  const [token] = secretsOf(
    await staff.act('/console/tokens', 'token', { user: 'Runner', name: 'ci', reservations: 'on' }),
  );
  const status = async () => (await apiAs(url, token).send('GET', '/spaces')).status;
  t.notMatch((await staff.open(pathname)).text, token);
  for (const [action, expected] of [
    ['disable', 401],
    ['enable', 200],
    ['revoke', 401],
  ]) {
    await staff.act(pathname, action);
    t.equal(await status(), expected, action);
  }
  t.match(wordsOf(await staff.act(pathname, 'delete')), 'The user is deleted.');
  t.equal((await staff.open(pathname)).status, 404);
});

t.test('an executor is declared, moved, given a new secret and disabled', async (t) => {
  const act = (action, fields?) => staff.act('/console/executors', action, fields);
  const [first] = secretsOf(await act('create', { name: 'flasher', url: 'http://192.0.2.1/', prefix: 'lab/' }));
  const [second] = secretsOf(await act('secret'));
  t.match([first, second], [/^whsec_/, /^whsec_/]);
  t.not(first, second);
  await act('move', { url: 'http://192.0.2.2/' });
  await act('disable');
  t.match(await admin.get('/admin/executors/flasher'), { url: 'http://192.0.2.2/', disabled: true });
});

t.test("editing one of a subscription's documents leaves the other's bytes alone", async (t) => {
  const [feed] = secretsOf(await staff.act('/console/subscriptions', 'create', { label: 'branch', v2: 'a\r\nb' }));
  t.equal(await (await fetch(feed)).text(), 'a\nb');
  const [{ subscription_id }] = (await admin.get('/admin/subscriptions')).subscriptions;
  const path = `/subscriptions/${subscription_id}`;
  await admin.put(`/admin${path}/documents`, { documents: { v2: 'x\r\ny\n' } });
  const cat = 'é'.repeat(100_000);
  await staff.act(`/console${path}`, 'save', { v2: 'x\r\ny\r\n', cat });
  t.same((await admin.get(`/admin${path}`)).documents, { v2: 'x\r\ny\n', cat });
  await staff.act(`/console${path}`, 'reset');
  t.equal((await fetch(feed)).ok, false);
  await staff.act(`/console${path}`, 'delete');
  t.same((await admin.get('/admin/subscriptions')).subscriptions, []);
});

t.test('a feed is given no address that it has no document for', async (t) => {
  const feeds = secretsOf(await staff.act('/console/subscriptions', 'create', { label: 'kiosk', v2: 'a' }));
  t.same(
    feeds.map((feed) => feed.split('/').at(-2)),
    ['v2'],
  );
});

t.test('an endpoint whose attempts fail is not called active while it is still being tried', async (t) => {
  const { url } = await startExecutor(t, admin, { prefix: 'lab/' }, () => ({ status: 500 }));
  const { webhook_id } = await admin.post('/admin/webhooks', { name: 'crm', url });
  t.match(await staff.words('/console/webhooks'), 'crm active');
  await admin.post(`/admin/webhooks/${webhook_id}/ping`);
  await until(async () => (await staff.words('/console/webhooks')).includes('crm failing'));
});

t.test('products of one name are told apart by their applications', async (t) => {
  const { application_id } = await openShop(admin);
  await admin.patch(`/admin/applications/${application_id}`, { name: 'Lightbox' });
  t.match(await staff.words('/console/codes'), 'Darkroom Pro (Darkroom) Darkroom Pro (Lightbox)');
});
