import t from 'tap';
import { newUser } from '../support/api.ts';
import { device, licensedPair } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const keyed = (key) => ({ headers: { 'idempotency-key': key } });
const NEW_TOKEN = { user_id: 'usr_admin', scopes: ['orders'] };

t.test('repeats with one key do the work once, and the stored answer does not give its secret away', async (t) => {
  const { admin, database } = await startServer(t);
  const other = await startServer(t, { database });
  const [first, ...repeats] = await Promise.all(
    [admin, other.admin, admin].map((api) => api.post('/admin/tokens', NEW_TOKEN, keyed('k'))),
  );
  t.strictSame(repeats, [first, first]);
  t.equal((await admin.get('/admin/tokens')).tokens.length, 1);
  const [{ sealed }] = await database.sql("select decode(result, 'base64') as sealed from idempotency_keys");
  t.notOk(sealed.includes(first.access_token));
});

t.test("a key serves one request, and is its own user's", async (t) => {
  const { admin } = await startServer(t);
  const first = await admin.post('/admin/tokens', NEW_TOKEN, keyed('k'));
  t.has(await admin.send('POST', '/admin/tokens', { ...NEW_TOKEN, name: 'other' }, keyed('k')), {
    status: 409,
    error: 'idempotency_conflict',
  });
  const colleague = await newUser(admin, 'colleague', 'admin', ['admin']);
  t.not((await colleague.post('/admin/tokens', NEW_TOKEN, keyed('k'))).token_id, first.token_id);
  await admin.delete(`/admin/tokens/${colleague.token_id}`);
  t.has(await colleague.send('POST', '/admin/tokens', NEW_TOKEN, keyed('k')), { status: 401 });
});

t.test('a repeat may give its fields in another order, but not the items of a list', async (t) => {
  const { admin } = await startServer(t);
  const [user_id, scopes] = ['usr_admin', ['orders', 'reservations']];
  const first = await admin.post('/admin/tokens', { user_id, scopes }, keyed('k'));
  t.strictSame(await admin.post('/admin/tokens', { scopes, user_id }, keyed('k')), first);
  t.has(await admin.send('POST', '/admin/tokens', { user_id, scopes: scopes.toReversed() }, keyed('k')), {
    error: 'idempotency_conflict',
  });
});

t.test('a repeated deletion succeeds again, and a refusal is not remembered', async (t) => {
  const { admin } = await startServer(t);
  const user = { name: 'taken', role: 'member' };
  const { user_id } = await admin.post('/admin/users', user);
  t.has(await admin.send('POST', '/admin/users', user, keyed('make')), { error: 'name_taken' });
  for (const _ of [1, 2]) {
    t.has(await admin.send('DELETE', `/admin/users/${user_id}`, undefined, keyed('delete')), { status: 200 });
  }
  t.has(await admin.send('POST', '/admin/users', user, keyed('make')), { status: 200 });
});

t.test('a retry a year later gets the first answer, and undoes nothing that was done since', async (t) => {
  const { admin, clock, shop, customer, authorization_id, laptop, desktop } = await licensedPair(t, {
    duration_days: 1000,
    max_devices: 3,
  });
  const refunded = await shop.sell('order');
  const phone = device(customer, authorization_id);
  const calls = [
    [admin, `/admin/authorizations/${authorization_id}/extend`, { days: 30 }],
    [admin, '/admin/orders/order/refund'],
    [customer, '/auth/bindings', { authorization_id, device_id: phone.device_id }],
    [customer, '/auth/leases/transfer', { authorization_id, device_id: laptop.device_id }],
  ];
  const sendAll = async () => {
    const answers = [];
    for (const [api, path, body] of calls) answers.push(await api.post(path, body, keyed(path)));
    return answers;
  };
  const first = await sendAll();

  await clock.advance(365 * 86_400);
  await admin.patch(`/admin/authorizations/${refunded.authorization_id}`, { status: 'active' }, keyed('restore'));
  await customer.delete(`/auth/bindings/${first[2].binding_id}`, undefined, keyed('unbind'));
  await desktop.transfer();
  const lease = await desktop.acquire();

  t.strictSame(await sendAll(), first);
  t.has(await admin.get(`/admin/authorizations/${authorization_id}`), { expires_at: first[0].expires_at });
  t.has(await admin.get(`/admin/authorizations/${refunded.authorization_id}`), { status: 'active' });
  t.equal((await customer.get(`/auth/bindings?authorization_id=${authorization_id}`)).bindings.length, 1);
  t.has(await desktop.tryHeartbeat(lease), { status: 200 });
});
