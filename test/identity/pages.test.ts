import t from 'tap';
import { MAX_WRONG_GUESSES } from '../../src/identity/guesses.ts';
import { formBrowser, PASSWORD } from '../support/form-browser.ts';
import { serverWithUser } from '../support/sign-in.ts';

const NEW_PASSWORD = { password: 'a new password', repeated: 'a new password' };

const signIn = async (browser, fields, query = '') => (await browser.open(`/sign-in${query}`)).submit(fields);

t.test('a name is taken as people type it, and an unknown one looks like a wrong password', async (t) => {
  const { url } = await serverWithUser(t);
  const wrong = { status: 400, text: /The name or the password is wrong/ };
  t.match(await signIn(formBrowser(url), { name: 'designer', password: 'not this one' }), wrong);
  t.match(await signIn(formBrowser(url), { name: 'nobody', password: PASSWORD }), wrong);
  t.match(await signIn(formBrowser(url), { name: 'nul\0', password: PASSWORD }), { status: 400 });
  t.equal((await signIn(formBrowser(url), { name: 'Designer ', password: PASSWORD })).url.pathname, '/account');
});

t.test('a post counts only when it comes from a form that this browser was shown', async (t) => {
  const { url, user } = await serverWithUser(t);
  const browser = formBrowser(url);
  const page = await browser.open('/sign-in');
  const [, theirs] = /name="form_token" value="(.*?)"/.exec((await formBrowser(url).open('/sign-in')).text);
  t.equal((await browser.open('/sign-in', user)).status, 403);
  t.equal((await page.submit({ ...user, form_token: theirs })).status, 403);
  t.equal((await page.submit(user, '', { 'sec-fetch-site': 'same-site' })).status, 403);
  t.equal((await page.submit(user)).status, 200);
});

t.test('sign-in returns only to a path on this server', async (t) => {
  const { url, user } = await serverWithUser(t);
  for (const [return_to, path] of [
    ['/device', '/device'],
    ...['//example.com', '/\\example.com', '/\t/example.com', 'https://example.com'].map((bad) => [bad, '/account']),
  ]) {
    const page = await signIn(formBrowser(url), user, `?${new URLSearchParams({ return_to })}`);
    t.equal(page.url.href, url + path);
  }
});

t.test('names stay text, pages allow no script, and behind HTTPS the cookies are secure', async (t) => {
  const env = { LEASEHOLD_PUBLIC_URL: 'https://licences.example.com' };
  const { url, admin } = await serverWithUser(t, { env });
  const { client_id } = await admin.post('/admin/applications', { name: '<b>"x"</b>', redirect_uris: [] });
  const page = await formBrowser(url).open(`/sign-in?client_id=${client_id}`);
  t.match(page.text, '&#60;b&#62;&#34;x&#34;&#60;/b&#62;');
  t.match(
    page.headers.get('content-security-policy'),
    /default-src 'none'.*frame-ancestors 'none'.*form-action 'self'/,
  );
  t.match(page.headers.get('set-cookie'), /^__Host-.*HttpOnly; Secure; SameSite=Lax/);
});

t.test('visitors sign up as customers, only where an application allows it', async (t) => {
  const { url, admin, application } = await serverWithUser(t, { allow_signup: true });
  const form = await formBrowser(url).open(`/sign-up?client_id=${application.client_id}`);
  t.match(await form.submit({ ...NEW_PASSWORD, name: 'DESIGNER' }), { status: 409, text: /already named/ });
  t.match(await form.submit({ ...NEW_PASSWORD, name: ' ' }), { status: 400, text: /A name needs/ });
  t.match(await form.submit({ name: 'new', password: 'short', repeated: 'short' }), { text: /A password needs/ });
  t.match(await form.submit({ ...NEW_PASSWORD, name: 'new', repeated: 'other' }), { text: /passwords differ/ });

  const setSignUp = (allow_signup) =>
    admin.patch(`/admin/applications/${application.application_id}`, { allow_signup });
  await setSignUp(false);
  t.match(await form.submit({ ...NEW_PASSWORD, name: 'new' }), { status: 404 });
  await setSignUp(true);
  await form.submit({ ...NEW_PASSWORD, name: 'new', role: 'admin' });
  t.match((await admin.get('/admin/users?name=new')).users, [{ role: 'customer' }]);
});

t.test('a password link survives being opened, works once and lasts three days', async (t) => {
  const { url, admin, user, database } = await serverWithUser(t);
  const clock = await database.stopClock();
  const newLink = async () => (await admin.post(`/admin/users/${user.user_id}/password-link`)).url;
  const link = await newLink();
  const forms = await Promise.all([1, 2].map(() => formBrowser(url).open(link)));
  const pages = await Promise.all(forms.map((form) => form.submit(NEW_PASSWORD)));
  t.same(pages.map(({ status }) => status).sort(), [200, 400]);
  t.equal((await signIn(formBrowser(url), { ...user, ...NEW_PASSWORD })).status, 200);

  const late = await newLink();
  await clock.advance(3 * 86_400);
  t.match(await formBrowser(url).open(late), { status: 400, text: /no longer works/ });
});

t.test('changing a password takes the current one, and signs out all but this browser', async (t) => {
  const { url, user, client, works } = await serverWithUser(t);
  const [here, elsewhere] = [formBrowser(url), formBrowser(url)];
  const tokens = await client.signIn(user, {}, elsewhere);
  const form = await (await here.open('/password')).submit(user);
  t.match(await form.submit({ ...NEW_PASSWORD, current: 'wrong' }), { text: /current password is wrong/ });
  t.match(await form.submit({ ...NEW_PASSWORD, current: PASSWORD }), { text: /Your password is saved/ });
  t.notOk(await works(tokens));
  t.equal((await elsewhere.open('/account')).url.pathname, '/sign-in');
});

t.test('signing out ends the sign-in on the server, not just its cookie', async (t) => {
  const { url, user } = await serverWithUser(t);
  const browser = formBrowser(url);
  const account = await signIn(browser, user);
  const cookie = browser.cookies.get('leasehold_sign_in');
  t.equal((await formBrowser(url, { cookie }).open('/account')).url.pathname, '/account');
  await account.submit({}, 'Sign out');
  t.equal((await formBrowser(url, { cookie }).open('/account')).url.pathname, '/sign-in');
});

t.test('a device code is decided once, expires, and counts as a guess when wrong', async (t) => {
  const { url, user, client, database } = await serverWithUser(t);
  const clock = await database.stopClock();
  const asCli = (path, fields) => client.post(path, { client_id: 'leasehold-cli', ...fields });
  const start = () => asCli('/oauth/device', { scope: 'admin license:read' });
  const poll = ({ device_code }) =>
    asCli('/oauth/token', { grant_type: 'urn:ietf:params:oauth:grant-type:device_code', device_code });
  const browser = formBrowser(url);
  await signIn(browser, user);
  const type = ({ user_code }) => browser.open(`/device?user_code=${user_code.toLowerCase().replace('-', '+')}`);

  const [allowed, denied, late] = [await start(), await start(), await start()];
  t.match(await poll(allowed), { error: 'authorization_pending' });
  await (await type(allowed)).submit({ decision: 'allow' });
  t.match(await poll(allowed), { status: 200, scope: /^license:read$/ });
  await (await type(denied)).submit({ decision: 'deny' });
  t.match(await poll(denied), { error: 'access_denied' });
  t.match(await type(denied), { status: 400 });
  await clock.advance(600);
  t.match(await type(late), { status: 400 });
  t.match(await poll(late), { error: 'expired_token' });

  await database.sql('update failed_guesses set failures = failures + $1', [MAX_WRONG_GUESSES - 2]);
  t.match(await type(await start()), { status: 429 });
});
