import t from 'tap';
import { ignoresUnknownFields } from '../../src/http/unread-input.ts';
import { licensedPair } from '../support/licensing.ts';

const { server, admin, customer, shop, laptop, authorization_id } = await licensedPair(t);
t.teardown(server.stop);

t.test('a refund of part of an order is refused, and voids nothing', async (t) => {
  await admin.post('/admin/codes', { product_id: shop.product_id, count: 3, order_id: 'three' });
  for (const [query, body, detail] of [
    ['', { count: 1 }, 'count is not a known field: this call takes no body'],
    ['?count=1', undefined, 'count is not a known field: this call takes no query'],
    ['', ['a code'], 'This call takes no body'],
    ['', 1, 'This call takes no body'],
  ]) {
    t.has(await admin.send('POST', `/admin/orders/three/refund${query}`, body), { status: 400, detail });
  }
  t.has(await admin.get('/admin/codes?order_id=three'), { codes: Array(3).fill({ status: 'unused' }) });
});

t.test('what HTTP clients send for no body is accepted', async (t) => {
  const nothing = [undefined, {}, { toJSON: () => null }];
  for (const body of nothing) {
    t.has(await admin.send('POST', '/admin/users/usr_admin/password-link?', body), { status: 200 });
    t.has(await admin.send('GET', '/admin/users', body), { status: 200 });
  }
});

t.test('a field in the wrong part of a request is refused, by licence calls too', async (t) => {
  const user_id = customer.user_id;
  for (const [answer, detail] of [
    [admin.send('DELETE', '/admin/subscription-records', { user_id }), /^user_id belongs in the query/],
    [admin.send('GET', '/admin/tokens', { user_id }), /^user_id belongs in the query/],
    [admin.send('GET', '/admin/tokens', { long: 'x'.repeat(70_000) }), /takes no body/],
    [customer.send('POST', '/auth/leases/acquire?borrow_seconds=9', laptop), /^borrow_seconds belongs in the body/],
  ]) {
    t.match(await answer, { status: 400, detail });
  }
});

t.test('licence calls ignore unknown fields wherever they are', async (t) => {
  const lease = await laptop.acquire({ version: 2 });
  t.has(await customer.send('POST', '/auth/leases/heartbeat?version=2', { ...lease, ...laptop }), { status: 200 });
  const { bindings } = await customer.get(`/auth/bindings?authorization_id=${authorization_id}&version=2`);
  t.has(await customer.send('DELETE', `/auth/bindings/${bindings[0].binding_id}`, laptop), { status: 200 });
});

/** Whether a schema, or one inside it, names its fields and lets others through. */
const isOpen = (schema) =>
  typeof schema === 'object' &&
  schema !== null &&
  ((schema.type === 'object' && schema.properties && schema.additionalProperties !== false) ||
    Object.values(schema).some(isOpen));

t.test('every other call refuses a field that it does not know', async (t) => {
  const others = server.app.operations.filter((each) => !ignoresUnknownFields(each));
  const open = others.filter(({ body, query }) => isOpen(body) || isOpen(query)).map(({ route }) => route);
  // A run's requests are closed by their `op`, extending a bed is always refused, and a job takes a seat's lease whole.
  t.same(open.sort(), ['POST /beds/extend', 'POST /jobs', 'POST /runs']);

  const accepted = [];
  for (const { route, method, path, body, query } of others) {
    const url = path.replace(/:\w+/g, 'x');
    const answers = [
      ...(body ? [] : [await admin.send(method, url, { stray: 1 })]),
      ...(query ? [] : [await admin.send(method, `${url}?stray=1`)]),
    ];
    if (!answers.every(({ detail }) => /^stray is not a known field/.test(detail))) accepted.push(route);
  }
  t.same(accepted, []);
});
