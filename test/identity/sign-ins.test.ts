import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { formBrowser, PASSWORD } from '../support/form-browser.ts';
import { serverWithUser, signInAsCli } from '../support/sign-in.ts';
import { until } from '../support/until.ts';

async function signedIn(t) {
  const server = await serverWithUser(t, { role: 'member' });
  const { url, admin, user, client } = server;
  const browser = formBrowser(url);
  const tokens = await client.signIn(user, {}, browser);
  const issued = await admin.post('/admin/tokens', { user_id: user.user_id, scopes: ['reservations'] });
  const own = await signInAsCli(url, user, 'reservations', browser);
  const [, { sign_in_id }, inBrowser] = (await own.get('/account/sign-ins')).sign_ins;
  const [{ consent_id }] = (await own.get('/account/consents')).consents;
  return { ...server, browser, tokens, issued, own, sign_in_id, inBrowser, consent_id };
}

const REVOCATIONS = {
  'its user revokes it': ({ own, sign_in_id }) => own.delete(`/account/sign-ins/${sign_in_id}`),
  'its user revokes the consent': ({ own, consent_id }) => own.delete(`/account/consents/${consent_id}`),
  'an admin revokes it': ({ admin, sign_in_id }) => admin.delete(`/admin/sign-ins/${sign_in_id}`),
  'an admin revokes the consent': ({ admin, consent_id }) => admin.delete(`/admin/consents/${consent_id}`),
  'the password changes': ({ admin, user }) => admin.patch(`/admin/users/${user.user_id}`, { password: 'another one' }),
  'the user is disabled': ({ admin, user }) => admin.patch(`/admin/users/${user.user_id}`, { disabled: true }),
  'the user is deleted': ({ admin, user }) => admin.delete(`/admin/users/${user.user_id}`),
  'the application is disabled': ({ admin, application }) =>
    admin.patch(`/admin/applications/${application.application_id}`, { disabled: true }),
  'the application revokes it': ({ client, tokens }) => client.post('/oauth/revoke', { token: tokens.refresh_token }),
  'a retired refresh token is used': async ({ client, tokens, database }) => {
    const clock = await database.stopClock();
    await client.refresh(await client.refresh(tokens));
    await clock.advance(30);
    await client.refresh(tokens);
  },
};

for (const [cause, revoke] of Object.entries(REVOCATIONS)) {
  t.test(`a sign-in ends when ${cause}, and the answer waits for transactions in flight`, async (t) => {
    const setup = await signedIn(t);
    const { app, client, tokens, works } = setup;
    let answered;
    await app.services.db.transaction(async (inFlight) => {
      await inFlight.query('set local idle_in_transaction_session_timeout = 0');
      answered = revoke(setup);
      await until(async () => !(await works(tokens)));
      t.equal(await Promise.race([answered, sleep(100, 'still waiting')]), 'still waiting');
    });
    await answered;
    t.match(await client.refresh(tokens), { error: /^invalid_(grant|client)$/ });
  });
}

t.test('revoking an access token leaves its sign-in', async (t) => {
  const { client, tokens, works } = await signedIn(t);
  t.match(await client.post('/oauth/revoke', { token: tokens.access_token }), { status: 200 });
  t.notOk(await works(tokens));
  t.ok(await works(await client.refresh(tokens)));
});

t.test('a password change ends browsers and consents too, but not tokens that an admin issued', async (t) => {
  const { admin, user, issued, works, browser } = await signedIn(t);
  await admin.patch(`/admin/users/${user.user_id}`, { password: 'another one' });
  t.same((await admin.get('/admin/sign-ins')).sign_ins, []);
  t.same((await admin.get('/admin/consents')).consents, []);
  t.ok(await works(issued));
  t.equal((await browser.open('/account')).url.pathname, '/sign-in');
});

t.test('a browser is a sign-in that can be revoked, which leaves the application signed in', async (t) => {
  const { own, inBrowser, browser, tokens, works } = await signedIn(t);
  t.match(inBrowser, { kind: 'browser', address: '127.0.0.1' });
  await own.delete(`/account/sign-ins/${inBrowser.sign_in_id}`);
  t.equal((await browser.open('/account')).url.pathname, '/sign-in');
  t.ok(await works(tokens));
});

t.test("neither another user nor a program can see or revoke a user's sign-ins", async (t) => {
  const { url, admin, tokens, issued, works, sign_in_id, consent_id } = await signedIn(t);
  const { user_id } = await admin.post('/admin/users', { name: 'other', role: 'member', password: PASSWORD });
  const other = await signInAsCli(url, { name: 'other' }, 'reservations');
  t.same(
    (await other.get('/account/sign-ins')).sign_ins.map((each) => each.user_id),
    [user_id, user_id],
  );
  t.same((await other.get('/account/consents')).consents, []);
  t.same((await admin.get(`/admin/consents?user_id=${user_id}`)).consents, []);
  t.match(await other.send('DELETE', `/account/sign-ins/${sign_in_id}`), { error: 'sign_in_not_found' });
  t.match(await other.send('DELETE', `/account/consents/${consent_id}`), { error: 'consent_not_found' });
  for (const [method, path] of [
    ['GET', '/account/sign-ins'],
    ['GET', '/account/consents'],
    ['DELETE', `/account/sign-ins/${sign_in_id}`],
    ['DELETE', `/account/consents/${consent_id}`],
  ])
    for (const { access_token } of [tokens, issued])
      t.match(await apiAs(url, access_token).send(method, path), { error: 'insufficient_scope' });
  t.ok(await works(tokens));
});
