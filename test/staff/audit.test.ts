import t from 'tap';
import { prune } from '../../src/pruning/prune.ts';
import { newUser } from '../support/api.ts';
import { runCli } from '../support/cli.ts';
import { consoleAs } from '../support/console.ts';
import { device, openShop } from '../support/licensing.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';

const server = await startServer(t, { workers: false });
const { admin, database } = server;
const shop = await openShop(admin);
const entries = async (query = '') => (await admin.get(`/admin/audit?limit=1000&${query}`)).entries;

/** The entries that `work` adds, the oldest first. */
async function added(work) {
  const before = (await entries()).length;
  await work();
  return (await entries()).reverse().slice(before);
}

t.test('an entry says who did what and when, through the API, the console or a command', async (t) => {
  const { authorization_id: id, customer } = await shop.sell('A-1');
  const script = await newUser(admin, 'script', 'admin', ['admin']);
  const staff = await consoleAs(server, { name: 'lead' });
  const action = 'PATCH /admin/authorizations/:id';
  const found = await added(async () => {
    await script.patch(`/admin/authorizations/${id}`, { status: 'disabled' });
    await staff.act(`/console/authorizations/${id}`, 'status', { status: 'active' });
    await prune(database.url, new Date(0), false);
    await prune(database.url, new Date(0), true);
  });
  t.equal(found.length, 3);
  t.match(found, [
    { via: 'api', user_name: 'script', token_id: script.token_id, action, details: { id, status: 'disabled' } },
    { via: 'web', user_name: 'lead', token_id: null, action, at: /^\d{4}-/ },
    { via: 'command', user_id: null, action: 'leasehold prune', details: { system_user: /./ } },
  ]);
  t.same(await entries(`about=${customer.user_id}&user_id=${script.user_id}`), [found[0]]);
  t.match(
    await staff.words(`/console/audit?user_id=lead`),
    /lead In a browser Change an .* status: active .*Order A-1/,
  );
  const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: ADMIN_TOKEN };
  const { stdout } = await runCli(t, ['audit', '--user', 'script'], env);
  t.match(stdout, /^AT .*\n\S+ +script +unnamed +PATCH .*"disabled".*\n$/);
});

t.test('reads, refusals, repeats and the calls of those who are not staff add nothing', async (t) => {
  const { authorization_id, customer } = await shop.sell();
  const ci = await newUser(admin, 'ci', 'admin', ['reservations', 'locks']);
  await admin.post('/admin/spaces', { prefix: 'lab/' });
  const issue = () =>
    admin.post('/admin/codes', { product_id: shop.product_id, count: 1 }, { headers: { 'idempotency-key': 'k' } });
  await issue();
  const found = await added(async () => {
    await issue();
    await admin.send('DELETE', '/admin/users/usr_admin');
    await admin.post('/beds/search', {});
    await admin.put('/admin/inventory?dry_run=true', { source: 'beds: {}' }).catch(() => {});
    await device(customer, authorization_id).bind();
    await ci.post('/runs', { requests: [{ op: 'acquire', keys: ['lab/a'] }] });
  });
  t.same(found, []);
});

t.test('the log holds no secret, and nothing that deleting a user erases', async (t) => {
  const [name, email, password] = ['private-name', 'private@example.com', 'private horse battery'];
  const { user_id } = await admin.post('/admin/users', { name, role: 'customer', password });
  await admin.patch(`/admin/users/${user_id}`, { name: `${name}-2`, password });
  const { url } = await admin.post(`/admin/users/${user_id}/password-link`);
  const { access_token } = await admin.post('/admin/tokens', { user_id: 'usr_admin', scopes: ['admin'], name });
  const items = [{ item_id: 'i', product_id: shop.product_id }];
  const order = await admin.put('/admin/orders/B-2', { version: 1, email, items });
  await admin.post('/admin/subscriptions', { label: name, documents: { v2: 'private document' } });
  const hook = await admin.post('/admin/webhooks', { name: 'crm', url: 'https://192.0.2.1/private' });
  await admin.delete(`/admin/users/${user_id}`);

  const log = JSON.stringify(await database.sql('select * from audit_log'));
  for (const text of ['private', url.split('=')[1], access_token, order.items[0].codes[0], hook.secret])
    t.notMatch(log, text);
  t.match((await entries(`about=${user_id}`)).at(-1), { action: 'POST /admin/users', details: { role: 'customer' } });
  t.match(await entries('about=B-2'), [{ details: { email: '(not kept)', items } }]);
});

t.test('no entry can be changed, and a change that cannot be recorded is not made', async (t) => {
  for (const statement of ["update audit_log set action = ''", 'delete from audit_log', 'truncate audit_log'])
    await t.rejects(database.sql(statement), /append-only/);
  await database.sql("alter table audit_log add constraint broken check (action <> 'POST /admin/users') not valid");
  t.equal((await admin.send('POST', '/admin/users', { name: 'unrecorded', role: 'admin' })).status, 500);
  await database.sql('alter table audit_log drop constraint broken');
  t.same((await admin.get('/admin/users?name=unrecorded')).users, []);
});

t.test("only a holder's own traffic is served outside the transaction that records", async (t) => {
  const HOLDERS_TRAFFIC = /^POST \/(auth\/leases\/|locks\/|fence\/check$|jobs$|jobs\/:id\/report$)/;
  const REACHED = new Error('It opened the transaction');
  for (const { route, method, changesNothing, serve } of server.app.operations) {
    if (method === 'GET' || changesNothing || HOLDERS_TRAFFIC.test(route)) continue;
    const files = { 'POST /admin/codes/import': 'code\nK7QF-93XM-PW2D-8RTV\n', 'PUT /admin/inventory': 'beds: {}' };
    const call = { body: files[route] ?? {}, query: {}, params: {}, authenticate: async () => ({}) };
    await t.rejects(serve({ ...call, transact: () => Promise.reject(REACHED) }), REACHED, route);
  }
});
