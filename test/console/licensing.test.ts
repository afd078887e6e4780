import t from 'tap';
import { consoleAs, wordsOf } from '../support/console.ts';
import { device, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const { admin } = server;
const browser = await consoleAs(server);

t.test('an admin makes a pool, adds members, sees who holds a seat, resizes, extends and deletes', async (t) => {
  const shop = await openShop(admin, { duration_days: 30 });
  const [first] = await Promise.all([shop.newCustomer('member-1'), shop.newCustomer('member-2')]);
  await browser.act('/console/pools', 'create', { product_id: shop.product_id, name: '<b>Studio', seats: '2' });
  const [made] = (await admin.get('/admin/pools')).pools;
  const path = `/console/pools/${made.pool_id}`;
  const pool = () => admin.get(`/admin/pools/${made.pool_id}`);

  t.match(wordsOf(await browser.act(path, 'add', { names: 'member-1\nnobody' })), 'No user is named nobody');
  t.match(await pool(), { members: 0 });
  await browser.act(path, 'add', { names: ' member-1 \r\n\r\nmember-2\r\nmember-1' });
  await device(first, undefined).acquire({ pool_id: made.pool_id, device_name: 'Front desk' });
  t.match(await browser.words(path), /1 of 2 .* in use member-1 Front desk/);
  t.match(await browser.words('/console/pools'), '<b>Studio active Darkroom Pro 1 of 2 2');

  t.match(wordsOf(await browser.act(path, 'edit', { name: 'Studio', seats: '-1' })), 'Seats must be');
  await browser.act(path, 'edit', { name: 'Studio', seats: '5' });
  await browser.act(path, 'extend', { days: '10' });
  await browser.act(path, 'remove');
  const changed = await pool();
  t.match(changed, { name: 'Studio', seats: 5, members: 1 });
  t.equal(Date.parse(changed.expires_at) - Date.parse(made.expires_at), 10 * 86_400_000);

  const [seat] = (await admin.get(`/admin/pools/${made.pool_id}/seats`)).seats;
  t.match(wordsOf(await browser.act(path, 'delete')), /The pool is deleted.* No pools yet/);
  t.match(await browser.words(`/console/authorizations/${seat.authorization_id}`), 'A deleted pool');
});

t.test('an admin rotates the proof key, and can retire only the older one', async (t) => {
  const path = '/console/proof-keys';
  const keys = async () => (await admin.get('/admin/proof-keys')).keys;
  t.notMatch(await browser.words(path), 'Retire');
  await browser.act(path, 'rotate');
  const [newest, older] = await keys();
  t.match(await browser.words(path), `{"kty":"OKP","crv":"Ed25519","x":"${older.public_key.x}"}`);
  await browser.act(path, 'retire');
  t.same(await keys(), [newest]);
});

t.test('no page offers a replacement or a key that would be refused', async (t) => {
  const { product_id, application_id, sell, issueCode } = await openShop(admin);
  await sell('redeemed');
  await issueCode('unused');
  t.notMatch(await browser.words('/console/orders/redeemed'), 'Replace');
  t.match(await browser.words('/console/orders/unused'), 'Replace');
  const { pool_id } = await admin.post('/admin/pools', { product_id, name: 'Farm', seats: 1 });
  t.notMatch(await browser.words(`/console/pools/${pool_id}`), 'New key');
  await admin.patch(`/admin/applications/${application_id}`, { allow_keys: true });
  t.match(await browser.words(`/console/pools/${pool_id}`), 'New key');
});
