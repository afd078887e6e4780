import t from 'tap';
import { newUser } from '../support/api.ts';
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

t.test('answers that are a day old are cleared as new ones arrive', async (t) => {
  const { admin, database } = await startServer(t);
  const clock = await database.stopClock();
  for (const key of ['a', 'b']) await admin.post('/admin/tokens', NEW_TOKEN, keyed(key));
  await clock.advance(86_401);
  await admin.post('/admin/tokens', NEW_TOKEN, keyed('c'));
  t.same(await database.sql('select count(*)::int from idempotency_keys'), [{ count: 1 }]);
});
