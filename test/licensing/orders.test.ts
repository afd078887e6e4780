import t from 'tap';
import { newUser } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';

t.test('an order gets the same codes however often, and however fast, it is sent', async (t) => {
  const { admin, shop } = await licensedPair(t);
  const order = { product_id: shop.product_id, count: 3, order_id: '#1001' };
  const [first, ...repeats] = await Promise.all([1, 2, 3, 4].map(() => admin.post('/admin/codes', order)));
  t.equal(new Set(first.codes).size, 3);
  t.strictSame(repeats, [first, first, first]);
  t.has(await admin.send('POST', '/admin/codes', { ...order, count: 4 }), { error: 'idempotency_conflict' });
  t.equal((await admin.get('/admin/codes?order_id=%231001')).codes.length, 3);
});

t.test('one call issues up to 10,000 codes', async (t) => {
  const { admin, shop } = await licensedPair(t);
  const issue = (count, product_id = shop.product_id) => admin.send('POST', '/admin/codes', { product_id, count });
  t.equal(new Set((await issue(10_000)).data.codes).size, 10_000);
  for (const count of [0, 10_001]) t.match(await issue(count), { status: 400, detail: /^count / });
  t.has(await issue(1, 'prod_none'), { status: 404, error: 'product_not_found' });
});

t.test('a refund voids unused codes and ends authorizations, with the same answer each time', async (t) => {
  const { admin, shop, customer, laptop } = await licensedPair(t);
  const order_id = 'gid://shop/Order/7?é';
  const [used, unused] = (await admin.post('/admin/codes', { product_id: shop.product_id, count: 2, order_id })).codes;
  const { authorization_id } = await customer.post('/authorizations/activate', { code: used });
  const refunded = device(customer, authorization_id);
  const lease = await refunded.acquire();

  for (const _ of [1, 2]) {
    t.strictSame(await admin.post(`/admin/orders/${encodeURIComponent(order_id)}/refund`), {
      order_id,
      voided_codes: [unused],
      refunded_authorizations: [authorization_id],
    });
  }
  t.has(await refunded.tryHeartbeat(lease), { status: 403, error: 'authorization_inactive' });
  t.has(await customer.send('POST', '/authorizations/activate', { code: unused }), { error: 'code_not_found' });
  t.has(await customer.post('/authorizations/activate', { code: used }), { status: 'refunded' });
  t.has(await laptop.tryAcquire(), { status: 200 }, 'another order is untouched');
  t.has(await admin.send('POST', '/admin/orders/none/refund'), { status: 404, error: 'order_not_found' });
});

t.test('a refund that races activations leaves no active authorization', async (t) => {
  const { admin, shop, customer } = await licensedPair(t);
  const { codes } = await admin.post('/admin/codes', { product_id: shop.product_id, count: 16, order_id: 'raced' });
  const activate = (code) => customer.send('POST', '/authorizations/activate', { code });
  const early = codes.slice(0, 8).map(activate);
  const refund = admin.post('/admin/orders/raced/refund');
  const answers = await Promise.all([...early, ...codes.slice(8).map(activate)]);
  const activated = answers.flatMap(({ data }) => data?.authorization_id ?? []);
  t.same((await refund).refunded_authorizations.sort(), activated.sort());
  t.equal((await refund).voided_codes.length, 16 - activated.length);
  t.same((await admin.get('/admin/authorizations?order_id=raced&status=active')).authorizations, []);
});

t.test('the orders scope allows issuing, stating and refunding, and no other call', async (t) => {
  const { admin, shop, server } = await licensedPair(t);
  const till = await newUser(admin, 'till', 'admin', ['orders']);
  await till.post('/admin/codes', { product_id: shop.product_id, count: 1, order_id: '7' });
  t.equal((await till.post('/admin/orders/7/refund')).voided_codes.length, 1);
  t.has(await till.send('GET', '/admin/codes'), { status: 403, error: 'insufficient_scope' });
  const open = server.app.operations.filter(
    ({ path, scopes, orScope }) =>
      path.startsWith('/admin/') && (!scopes.includes('admin') || [orScope].flat().includes('orders')),
  );
  t.same(
    open.map(({ method, path }) => `${method} ${path}`),
    [
      'POST /admin/codes',
      'PUT /admin/orders/:order_id',
      'GET /admin/orders/:order_id',
      'POST /admin/orders/:order_id/refund',
    ],
  );
});

t.test('an admin finds a buyer by order or by code', async (t) => {
  const { admin, shop } = await licensedPair(t);
  const { customer, code } = await shop.sell('A-17');
  for (const filter of ['order_id=A-17', `code=${code.toLowerCase().replaceAll('-', '+')}`]) {
    const { authorizations } = await admin.get(`/admin/authorizations?${filter}`);
    t.same(
      authorizations.map(({ user_name }) => user_name),
      [customer.name],
    );
  }
  t.same((await admin.get('/admin/authorizations?code=-')).authorizations, []);
});
