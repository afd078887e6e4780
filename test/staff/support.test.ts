/** test/guards has who gets past each route's guard. This has what support then sees and may do. */
import t from 'tap';
import { SECTIONS } from '../../src/console/sections.ts';
import { foldCode } from '../../src/licensing/codes/format.ts';
import { newUser } from '../support/api.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { device, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t, { workers: false });
const { admin, database } = server;
const shop = await openShop(admin, { max_borrow_seconds: 86_400 });
const { application_id, product_id } = shop;
await admin.patch(`/admin/applications/${application_id}`, { allow_keys: true });
const support = await newUser(admin, 'desk', 'support', ['support']);
const desk = await consoleAs(server, { user_id: support.user_id });

/** An account with a borrowed seat and a sign-in. */
async function account(role) {
  const user = await newUser(admin, `a ${role}`, role, ['license:read', 'license:activate'], application_id);
  const code = await shop.issueCode(`order of ${role}`);
  const { authorization_id } = await user.post('/authorizations/activate', { code });
  await device(user, authorization_id).acquire({ device_name: 'Laptop', borrow_seconds: 86_400 });
  await consoleAs(server, { user_id: user.user_id });
  const [{ binding_id }] = (await admin.get(`/admin/authorizations/${authorization_id}/bindings`)).bindings;
  const [{ sign_in_id }] = (await admin.get(`/admin/sign-ins?user_id=${user.user_id}`)).sign_ins;
  return { ...user, role, code, authorization_id, binding_id, sign_in_id };
}
const customer = await account('customer');
const others = [await account('member'), await account('support'), await account('admin')];
const { pool_id } = await admin.post('/admin/pools', {
  product_id,
  name: 'Studio',
  seats: 1,
  member_ids: [customer.user_id],
});
const order_id = 'order of customer';

const secrets = [
  customer.code,
  await shop.issueCode('unused'),
  (await admin.post(`/auth/pools/${pool_id}/keys`, { name: 'Farm' })).key,
  (await admin.post(`/auth/pools/${pool_id}/invitations`, {})).url.split('=').at(-1),
].map(foldCode);
const leaks = (text) => secrets.filter((secret) => foldCode(text).includes(secret));

const IDS = { authorizations: customer.authorization_id, users: customer.user_id, pools: pool_id, orders: order_id };
const fill = (path) => path.replace(/(\w+)\/:\w+/g, (_, list) => `${list}/${encodeURIComponent(IDS[list] ?? 'none')}`);

t.test('the API lets support read these alone, and no answer holds a whole code or key', async (t) => {
  const read = [];
  for (const { method, path } of server.app.operations.filter(({ method }) => method === 'GET')) {
    const answer = await support.send(method, fill(path));
    if (answer.status === 200) read.push(path.replace('/admin/', ''));
    t.same(leaks(JSON.stringify(answer)), [], path);
  }
  const under = (list, parts) => [list, `${list}/:id`, ...parts.map((part) => `${list}/:id/${part}`)];
  t.same(
    read.sort(),
    [
      ...['/account', 'codes', 'orders/:order_id', 'sign-ins', ...under('users', [])],
      ...under('authorizations', ['bindings', 'refusals', 'seat', 'timeline']),
      ...under('pools', ['members', 'refusals', 'seats']),
    ].sort(),
  );
  t.match((await support.get(`/admin/codes?code=${customer.code}`)).codes, [
    { code: `••••${customer.code.slice(-4)}` },
  ]);
});

t.test('each page offers support these actions alone, shows no whole code or key, and has no dead link', async (t) => {
  const OFFERED = {
    '/console/search': [],
    '/console/authorizations': [],
    '/console/authorizations/:id': ['write_off', 'unbind'],
    '/console/codes': [],
    '/console/orders/:id': [],
    '/console/pools': [],
    '/console/pools/:id': [],
    '/console/users': [],
    '/console/users/:id': ['link', 'end'],
  };
  const [, form_token] = /name="form_token" value="(.*?)"/.exec((await desk.open('/account')).text);
  const links = new Set();
  for (const { path, actions = {} } of SECTIONS.flatMap(({ routes }) => routes)) {
    if (!path.startsWith('/console/')) continue;
    const { status, text } = await desk.open(`${fill(path)}?q=unused`);
    const offered = [...text.matchAll(/name="action" value="(.*?)"/g)].map(([, action]) => action);
    t.same([status, offered, leaks(text)], [OFFERED[path] ? 200 : 403, OFFERED[path] ?? [], []], path);
    for (const [, link] of text.matchAll(/href="(\/console[^"]*)"/g)) links.add(link.replaceAll('&#38;', '&'));
    for (const action of Object.keys(actions).filter((each) => !offered.includes(each)))
      t.equal((await desk.open(fill(path), { form_token, action })).status, 403, action);
  }
  for (const link of links) t.equal((await desk.open(link)).status, 200, link);
});

t.test('support acts on customers alone', async (t) => {
  const statuses = async ({ user_id, authorization_id, binding_id, sign_in_id }) => [
    (await desk.open(`/console/users/${user_id}`)).status,
    (await support.send('POST', `/admin/users/${user_id}/password-link`)).status,
    (await support.send('DELETE', `/admin/sign-ins/${sign_in_id}`)).status,
    (await support.send('POST', `/admin/authorizations/${authorization_id}/write-off`, { reason: 'Lost' })).status,
    (await support.send('DELETE', `/admin/bindings/${binding_id}`)).status,
  ];
  t.match((await support.get('/admin/users')).users.map(({ name }) => name).join(), /^a customer$/);
  t.same(
    (await support.get('/admin/sign-ins')).sign_ins.map(({ user_id }) => user_id),
    [customer.user_id],
  );
  t.notMatch(await desk.words('/console/search?q=a'), /a (member|admin)/);
  for (const other of others) {
    t.same(await statuses(other), Array(5).fill(403), other.role);
    const page = `/console/authorizations/${other.authorization_id}`;
    t.match(await desk.words(page), /^(?!.*(Unbind|Write off)).*needs an admin.*Laptop has borrowed the seat/);
  }
  t.same(await statuses(customer), Array(5).fill(200));
  const { entries } = await admin.get(`/admin/audit?user_id=${support.user_id}`);
  t.same(
    entries.map(({ about }) => about.includes(customer.user_id)),
    Array(4).fill(true),
  );
});

t.test('a password link does not follow its customer into another role, or go to a disabled user', async (t) => {
  const { user_id } = await shop.newCustomer();
  const { url } = await support.post(`/admin/users/${user_id}/password-link`);
  await admin.patch(`/admin/users/${user_id}`, { role: 'customer' });
  t.match(await desk.words(url), 'Choose a password');
  await admin.patch(`/admin/users/${user_id}`, { role: 'admin' });
  t.match(await desk.words(url), 'no longer works');
  await admin.patch(`/admin/users/${user_id}`, { disabled: true });
  t.match(await admin.send('POST', `/admin/users/${user_id}/password-link`), { status: 400, detail: /disabled/ });
});

t.test("a seat keeps its owner's latest refusals, until the owner is deleted", async (t) => {
  const { customer, authorization_id: id } = await shop.sell();
  const refusals = async () => (await support.get(`/admin/authorizations/${id}/refusals`)).refusals;
  const [laptop, desktop] = [device(customer, id), device(customer, id)];
  const lease = await laptop.acquire({ device_name: 'Laptop' });
  await laptop.heartbeat(lease);
  await device(await shop.newCustomer(), id).tryAcquire();
  t.same(await refusals(), []);

  for (const times of [1, 2]) {
    await desktop.tryAcquire({ device_name: 'Desktop' });
    t.match(await refusals(), [{ call: 'acquire', error: 'lease_conflict', device_name: 'Desktop', times }]);
  }
  await desk.act(`/console/authorizations/${id}`, 'unbind');
  await laptop.tryHeartbeat(lease);
  t.match(await desk.words(`/console/authorizations/${id}`), /Laptop To go on It had been stopped.*Desktop To start/);

  await Promise.all(Array.from({ length: 30 }, () => device(customer, id).tryAcquire()));
  t.equal((await refusals()).length, 20);
  const stored = () => database.sql(`select from seat_refusals where subject_id = '${id}'`);
  t.equal((await stored()).length, 20);
  await desktop.tryAcquire();
  await admin.delete(`/admin/users/${customer.user_id}`);
  t.same([await refusals(), await stored()], [[], []]);
});

t.test("a pool lists its members' refusals, and a member's page lists the pool", async (t) => {
  const take = () => device(customer, undefined).tryAcquire({ pool_id, device_name: 'Tablet' });
  await take();
  await take();
  t.match(await desk.words(`/console/pools/${pool_id}`), /a customer Tablet To start No seat was free/);
  t.match(await desk.words(`/console/users/${customer.user_id}`), /Pools .*Studio active/);
  t.match(await desk.words('/console/search?q=stud'), /Pools Name Studio/);
});

t.test('an order is found however it is quoted, and its page has its buyer and its status', async (t) => {
  const items = [{ item_id: 'i', product_id }];
  await admin.put('/admin/orders/A-1001', { version: 1, email: 'buyer@example.com', items });
  for (const q of ['a-1001', '%23A-1001', 'Order+%23A-1001'])
    t.match(await desk.words(`/console/search?q=${q}`), 'Order A-1001 Code');
  t.match(await desk.words('/console/orders/A-1001'), 'Order A-1001 active Bought by buyer@example.com');
  const lead = await consoleAs(server);
  t.match(wordsOf(await lead.act('/console/orders/A-1001', 'refund')), /Order A-1001 refunded .*Lift the refund/);
  await admin.put('/admin/orders/A-999', { version: 1, items: [{ ...items[0], ends_at: '2020-01-01T00:00:00Z' }] });
  t.match(await desk.words('/console/orders/A-999'), 'Order A-999 ended');
  t.match(await lead.open('/console/orders/A-1002'), { status: 404 });
  const again = await lead.act('/console/codes', 'issue', { product_id, count: 1, order_id: 'A-1001' });
  t.match(wordsOf(again), 'Order exists already, so no codes were issued');
});

t.test('disabling a person lists the tokens that they made for others, and offers to revoke them', async (t) => {
  const leaver = await newUser(admin, 'leaver', 'admin', ['admin']);
  const make = (user_id, name) => leaver.post('/admin/tokens', { user_id, name, scopes: ['orders'] });
  await make(leaver.user_id, 'own');
  const { token_id } = await make('usr_admin', 'shop');
  const disabled = await admin.patch(`/admin/users/${leaver.user_id}`, { disabled: true });
  t.match(disabled.tokens_made_for_others, [{ token_id, created_by: leaver.user_id, created_by_name: 'leaver' }]);
  t.equal(disabled.tokens_made_for_others.length, 1);

  const lead = await consoleAs(server, { name: 'lead' });
  const page = `/console/users/${leaver.user_id}`;
  t.match(await lead.words(page), /Tokens made for others leaver has seen these, and they still work/);
  t.notMatch(wordsOf(await lead.act(page, 'revoke_made')), 'Tokens made for others');
  t.match(await admin.send('GET', `/admin/tokens/${token_id}`), { error: 'token_not_found' });
  t.equal((await admin.get(`/admin/tokens?user_id=${leaver.user_id}`)).tokens.length, 2);
});
