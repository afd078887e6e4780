import t from 'tap';
import { verifyPassword } from '../../src/identity/passwords.ts';
import { apiAs, newUser } from '../support/api.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

t.test('a name is unique whatever its letter case or Unicode form', async (t) => {
  const { admin } = await startServer(t);
  const create = (name) => admin.send('POST', '/admin/users', { name, role: 'member' });
  const { data: user } = await create('Café-Straße');
  for (const name of ['CAFE\u0301-STRASSE', 'café-straße', 'ＡＤＭＩＮ']) {
    t.has(await create(name), { status: 409, error: 'name_taken' });
  }
  t.has(await admin.send('PATCH', `/admin/users/${user.user_id}`, { name: 'Admin' }), { error: 'name_taken' });
  for (const name of ['', ' padded', 'two\nlines']) t.has(await create(name), { status: 400 });
  t.same((await admin.get('/admin/users?name=CAFÉ-STRASSE')).users, [user]);
});

t.test('the built-in admin has no password, and cannot be disabled, demoted or deleted', async (t) => {
  const { admin, database } = await startServer(t);
  t.same(await database.sql('select name, password_hash from users'), [{ name: 'admin', password_hash: null }]);
  for (const [method, body] of [['PATCH', { disabled: true }], ['PATCH', { role: 'member' }], ['DELETE']]) {
    t.has(await admin.send(method, '/admin/users/usr_admin', body), { status: 409, error: 'admin_protected' });
  }
});

t.test("the settings' admin token works for only as long as it is set", async (t) => {
  const { admin, database } = await startServer(t);
  const unset = await startServer(t, { database, env: { LEASEHOLD_ADMIN_TOKEN: '' } });
  t.has(await admin.send('GET', '/admin/users'), { status: 200 });
  t.has(await unset.admin.send('GET', '/admin/users'), { status: 401 });
});

t.test('passwords, tokens and links are stored as hashes, and a token is shown once', async (t) => {
  const { admin, database } = await startServer(t);
  const password = 'correct horse battery';
  const { user_id } = await admin.post('/admin/users', { name: 'tester', role: 'member', password });
  const { access_token, ...token } = await admin.post('/admin/tokens', { user_id, scopes: ['reservations'] });
  const link = new URL((await admin.post(`/admin/users/${user_id}/password-link`)).url).searchParams.get('link');
  t.strictSame(await admin.get(`/admin/tokens/${token.token_id}`), token);
  const [row] = await database.sql(
    'select u.password_hash, t::text, l::text from users u join tokens t on t.user_id = u.id join password_links l using (user_id)',
  );
  t.notMatch(JSON.stringify(row), new RegExp([password, access_token, link].join('|')));
  t.match(row.password_hash, /^scrypt\$/);
  t.ok(await verifyPassword(password, row.password_hash, '192.0.2.1'));
});

t.test('a role caps a token when it is issued, and again on every request', async (t) => {
  const { admin } = await startServer(t);
  const { application_id } = await openShop(admin);
  const user = await newUser(admin, 'colleague', 'admin', ['admin', 'license:read'], application_id);
  const { user_id } = user;
  t.has(await user.send('GET', '/admin/users'), { status: 200 });
  await admin.patch(`/admin/users/${user_id}`, { role: 'customer' });
  t.has(await user.send('GET', '/admin/users'), { status: 403, error: 'insufficient_scope' });
  t.has(await user.send('GET', '/auth/entitlements'), { status: 200 });
  const issue = (scopes) => admin.send('POST', '/admin/tokens', { user_id, scopes });
  t.match(await issue(['reservations']), { status: 400, detail: /^scopes / });
  t.match(await issue(['license:read']), { status: 400, detail: /^application_id / });
});

t.test('every admin call without a body refuses a member, and a token that is unknown', async (t) => {
  const { admin, app, url } = await startServer(t);
  const member = await newUser(admin, 'member', 'member', ['reservations']);
  const wrong = [];
  for (const { method, path, body } of app.operations) {
    if (!path.startsWith('/admin/') || body) continue;
    for (const [api, expected] of [
      [member, 403],
      [apiAs(url, 'unknown'), 401],
    ]) {
      const { status } = await api.send(method, path.replace(/:\w+/g, 'x'));
      // A call whose query has a required field is refused for that first.
      if (status !== expected && status !== 400) wrong.push(`${method} ${path} ${status}`);
    }
  }
  t.same(wrong, []);
});

t.test('a name cannot pass for the name or the id of another user', async (t) => {
  const { admin } = await startServer(t, { workers: false });
  const create = (name) => admin.send('POST', '/admin/users', { name, role: 'customer' });
  const { user_id } = (await create('designer')).data;
  t.match(await create('desi\u200bgner'), { error: 'name_taken' });
  for (const name of ['\u200b', '\u200b \u3164']) t.match(await create(name), { status: 400, detail: /can be seen/ });
  for (const name of [user_id, 'usr_admin']) {
    t.match(await create(name), { status: 400, detail: /form of a user id/ });
    t.equal((await admin.send('PATCH', `/admin/users/${user_id}`, { name })).status, 400);
  }
});
