import t from 'tap';
import { formBrowser } from '../support/form-browser.ts';
import { lockWaiters } from '../support/locks.ts';
import { serverWithUser } from '../support/sign-in.ts';
import { until } from '../support/until.ts';

/** Makes two requests reach the user's row in the order given, each having done its checks before either commits. */
async function inOrder({ database, user }, ...requests) {
  const release = await database.hold('select from users where id = $1 for update', [user.user_id]);
  const answers = [];
  for (const request of requests) {
    answers.push(request());
    await until(async () => (await lockWaiters(database)) === answers.length);
  }
  await release();
  return Promise.all(answers);
}

for (const changeIsFirst of [true, false]) {
  const race = (server, signIn) => {
    const change = () => server.admin.patch(`/admin/users/${server.user.user_id}`, { password: 'a new password' });
    return changeIsFirst ? inOrder(server, change, signIn) : inOrder(server, signIn, change);
  };
  const when = changeIsFirst ? 'just after' : 'just before';

  t.test(`the old password, honoured ${when} a change, leaves no sign-in`, async (t) => {
    const server = await serverWithUser(t, { workers: false });
    const form = await formBrowser(server.url).open('/sign-in');
    const answers = await race(server, () => form.submit(server.user));
    if (changeIsFirst) t.match(answers[1], { status: 400, text: /The name or the password is wrong/ });
    t.same((await server.admin.get('/admin/sign-ins')).sign_ins, []);
  });

  t.test(`an application that is allowed ${when} a password change keeps nothing`, async (t) => {
    const server = await serverWithUser(t, { workers: false });
    const question = await (await formBrowser(server.url).open(server.client.request().url)).submit(server.user);
    await race(server, () => question.submit({ decision: 'allow' }));
    t.same((await server.admin.get('/admin/sign-ins')).sign_ins, []);
    t.same((await server.admin.get('/admin/consents')).consents, []);
  });
}

t.test('a refresh that waits too long is told to try again, and its token still works', async (t) => {
  const { url, application, client, user, database } = await serverWithUser(t, { workers: false });
  const { refresh_token } = await client.signIn(user);
  const release = await database.hold('select from sign_ins for update');
  const body = new URLSearchParams({ client_id: application.client_id, grant_type: 'refresh_token', refresh_token });
  const response = await fetch(`${url}/oauth/token`, { method: 'POST', body });
  await release();
  t.same([response.status, response.headers.get('retry-after')], [503, '1']);
  t.match(await response.json(), { error: 'temporarily_unavailable' });
  t.equal((await client.refresh({ refresh_token })).status, 200);
});

for (const kind of ['sign-in', 'consent']) {
  t.test(`a ${kind} that is revoked while its user is being deleted fails neither call`, async (t) => {
    const { admin, client, user, database } = await serverWithUser(t, { workers: false });
    await client.signIn(user);
    await admin.post(`/admin/users/${user.user_id}/password-link`);
    const [row] = await database.sql(
      `select id as "sign-in", consent_id as consent from sign_ins where kind <> 'browser'`,
    );

    // The deletion stops partway through the rows that go with the user.
    const release = await database.hold('select from password_links for update');
    const answers = [];
    for (const path of [`users/${user.user_id}`, `${kind}s/${row[kind]}`]) {
      answers.push(admin.send('DELETE', `/admin/${path}`));
      await until(async () => (await lockWaiters(database)) === answers.length);
    }
    await release();
    t.match(await Promise.all(answers), [{ status: 200 }, { status: 404 }]);
  });
}
