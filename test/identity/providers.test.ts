import t from 'tap';
import { approve, formBrowser } from '../support/form-browser.ts';
import { lockWaiters } from '../support/locks.ts';
import { CLIENT_SECRET, declareProvider } from '../support/provider.ts';
import { serverWithUser, signInAsCli } from '../support/sign-in.ts';
import { until } from '../support/until.ts';

async function world(t, fields = {}) {
  const server = await serverWithUser(t, { workers: false });
  const { url, admin, user } = server;
  const acme = await declareProvider(t, server, fields);
  return {
    ...server,
    acme,
    links: async (query = '') => (await admin.get(`/admin/links${query}`)).links,
    async withPassword() {
      const browser = formBrowser(url);
      await (await browser.open('/sign-in')).submit(user);
      return browser;
    },
    async link(browser, subject) {
      const left = await (await browser.open('/linked-accounts')).submit({}, '/linked-accounts/acme');
      return browser.open(await acme.authenticate(left, subject));
    },
  };
}

const isSignedIn = async (browser) => (await browser.open('/linked-accounts')).url.pathname !== '/sign-in';

t.test('a new user joins with the declared role, and is the same user under another name later', async (t) => {
  const { url, acme, admin, links } = await world(t, { role: 'member' });
  acme.people['17'] = { preferred_username: 'tester' };
  await acme.signIn('17');
  const [link] = await links();
  t.match(link, { issuer: acme.issuer, subject: '17', user_name: 'tester' });

  acme.people['17'] = { preferred_username: 'designer' };
  const browser = formBrowser(url);
  await acme.signIn('17', browser);
  const cli = await signInAsCli(url, {}, 'reservations admin', browser);
  t.match(await cli.get('/account'), { user_id: link.user_id, name: 'tester', role: 'member' });
  t.equal((await cli.send('GET', '/admin/users')).status, 403);
  t.equal((await admin.get('/admin/users')).users.length, 3);
});

t.test('no name, address or subject from elsewhere leads to an existing account', async (t) => {
  const server = await world(t);
  const { acme, links } = server;
  for (const [subject, claims, name] of [
    ['1', { preferred_username: 'ADMIN' }, /^ADMIN-\d{6}$/],
    ['2', { preferred_username: ' desi\u200bgner\0' }, /^designer-\d{6}$/],
    ['3', { email: 'boss@example.com', email_verified: false }, /^user$/],
    ['4', { email: 'boss@example.com', email_verified: true }, /^boss@example.com$/],
    ['5', { preferred_username: 'usr_admin' }, /^usr_admin-\d{6}$/],
    ['usr_admin', { preferred_username: 7 }, /^user-\d{6}$/],
  ]) {
    acme.people[subject] = claims;
    await acme.signIn(subject);
    t.match((await links())[0], { subject, user_name: name });
  }
  await (await declareProvider(t, server, { name: 'other', method: 'none' })).signIn('1');
  t.equal(new Set((await links()).map(({ user_id }) => user_id)).size, 7);
});

t.test('one person who arrives in several browsers at once gets one account', async (t) => {
  const { url, acme, links } = await world(t, { method: 'client_secret_basic' });
  const browsers = [1, 2, 3].map(() => formBrowser(url));
  await Promise.all(browsers.map((browser) => acme.signIn('17', browser)));
  t.same(await Promise.all(browsers.map(isSignedIn)), [true, true, true]);
  t.equal((await links()).length, 1);
});

t.test('a closed provider lets in only those who linked it, and not when they are disabled', async (t) => {
  const { acme, admin, user, link, withPassword } = await world(t, { allow_signup: false });
  t.match(await acme.signIn('17'), { status: 400, text: /No account here is linked/ });
  t.match(await link(await withPassword(), '17'), { status: 200, text: /Linked to/ });
  t.match(await acme.signIn('17'), { status: 200, text: /designer/ });
  await admin.patch(`/admin/users/${user.user_id}`, { disabled: true });
  await admin.patch(`/admin/providers/${acme.provider_id}`, { allow_signup: true });
  t.match(await acme.signIn('17'), { status: 400, text: /This account is disabled/ });
});

t.test('linking needs a recent sign-in that lasts until the way back, and a person who is free', async (t) => {
  const { acme, admin, user, database, link, links, withPassword } = await world(t);
  const clock = await database.stopClock();
  await acme.signIn('17');
  const browser = await withPassword();
  t.match(await link(browser, '17'), { status: 400, text: /linked to another account/ });

  const press = async () => (await browser.open('/linked-accounts')).submit({}, '/linked-accounts/acme');
  const callbackUrl = await acme.authenticate(await press(), '18');
  await clock.advance(600);
  const again = await press();
  t.equal(again.url.pathname, '/sign-in');
  await again.submit(user);
  t.match(await browser.open(callbackUrl), { status: 400, text: /signed out before the link/ });
  t.same(await links(`?user_id=${user.user_id}`), []);
  t.equal((await admin.get('/admin/users')).users.length, 3);
});

t.test('the way back works once, in time, in the browser that left and for its provider', async (t) => {
  const server = await world(t);
  const { url, acme, database, admin } = server;
  await declareProvider(t, server, { name: 'other' });
  const clock = await database.stopClock();
  const [browser, stranger] = [formBrowser(url), formBrowser(url)];
  const getCallbackUrl = async () =>
    acme.authenticate(await (await browser.open('/sign-in')).submit({}, '/sign-in/acme'), '17');
  const stale = { status: 400, text: /has expired, or was begun in another browser/ };

  const callbackUrl = await getCallbackUrl();
  t.match(await stranger.open(callbackUrl), stale);
  await stranger.open('/sign-in');
  t.match(await stranger.open(callbackUrl), stale);
  t.match(await browser.open(callbackUrl.href.replace('/acme/', '/other/')), stale);
  t.equal((await browser.open(callbackUrl)).status, 200);
  t.match(await browser.open(callbackUrl), stale);

  const [late, stolen, own] = [await getCallbackUrl(), await getCallbackUrl(), await getCallbackUrl()];
  own.searchParams.set('code', stolen.searchParams.get('code'));
  t.match(await browser.open(own), { status: 400, text: /could not be used/ });
  await clock.advance(1800);
  t.match(await browser.open(late), stale);

  const cutOff = await getCallbackUrl();
  await admin.patch(`/admin/providers/${acme.provider_id}`, { disabled: true });
  t.match(await browser.open(cutOff), { status: 404, text: /not offered/ });
  t.notMatch((await browser.open('/sign-in')).text, '/sign-in/acme');
});

t.test('an application that asks for a fresh sign-in is not served from what the provider remembers', async (t) => {
  const { url, acme, client, works } = await world(t);
  const [browser, there] = [formBrowser(url), formBrowser(acme.issuer)];
  await acme.signIn('17', browser, '/sign-in', there);
  const request = client.request({ prompt: 'login' });
  const left = await (await browser.open(request.url)).submit({}, '/sign-in/acme');
  const asked = await there.open(left.leftFor);
  t.match(asked.text, /Staff number/);
  const consent = await browser.open((await asked.submit({ subject: '17' })).leftFor);
  t.ok(await works(await request.exchange(await consent.submit({ decision: 'allow' }))));
});

t.test('removing a link or its provider ends what came through it, and leaves the rest', async (t) => {
  const { url, acme, admin, client, works, link, links, withPassword } = await world(t);
  const byPassword = await withPassword();
  for (const remove of [
    async () => (await byPassword.open('/linked-accounts')).submit({}, 'Remove'),
    async () => admin.delete(`/admin/links/${(await links())[0].link_id}`),
    () => admin.delete(`/admin/providers/${acme.provider_id}`),
  ]) {
    await link(byPassword, '17');
    const browser = formBrowser(url);
    await acme.signIn('17', browser);
    const request = client.request();
    const tokens = await request.exchange(await approve(request.url, {}, browser));
    t.ok(await works(tokens));
    await remove();
    t.same(
      [await links(), await works(tokens), await isSignedIn(browser), await isSignedIn(byPassword)],
      [[], false, false, true],
    );
  }
});

t.test("users can remove neither their only way in nor another's link", async (t) => {
  const { url, acme, links, link, withPassword } = await world(t);
  const browser = formBrowser(url);
  await acme.signIn('17', browser);
  const [{ link_id }] = await links();
  t.match((await browser.open('/password')).text, /You have no password/);
  t.match(await (await browser.open('/linked-accounts')).submit({}, 'Remove'), { status: 400, text: /only way/ });
  t.equal((await (await link(await withPassword(), '18')).submit({ id: link_id }, 'Remove')).status, 404);
  t.equal((await links()).length, 2);
});

t.test('a browser that is signed out while it waits to remove a link removes nothing', async (t) => {
  const { database, links, link, withPassword } = await world(t);
  const page = await link(await withPassword(), '18');
  const commit = await database.hold('select from users for no key update; delete from sign_ins');
  const removing = page.submit({}, 'Remove');
  await until(async () => (await lockWaiters(database)) === 1);
  await commit();
  t.match(await removing, { status: 400, text: /signed out/ });
  t.equal((await links()).length, 1);
});

t.test(
  'a person whose link is removed while they sign in is a new user, and is not told that they are disabled',
  async (t) => {
    const { acme, database, links } = await world(t);
    await acme.signIn('17');
    const [before] = await links();
    const commit = await database.hold('select from users for no key update; delete from provider_links');
    const arriving = acme.signIn('17');
    await until(async () => (await lockWaiters(database)) === 1);
    await commit();
    t.equal((await arriving).status, 200);
    t.not((await links())[0]?.user_id ?? before.user_id, before.user_id);
  },
);

t.test('a declaration is refused for the admin role or an unsafe issuer, and never shows its secret', async (t) => {
  const { acme, admin } = await world(t);
  const declare = (more) =>
    admin.send('POST', '/admin/providers', { name: 'new', issuer: acme.issuer, client_id: 'x', ...more });
  for (const issuer of [
    'http://192.0.2.1',
    'ftp://127.0.0.1',
    'example.com',
    'https://a:b@example.com',
    `${acme.issuer}/.well-known/x`,
  ]) {
    t.match(await declare({ issuer }), { status: 400, detail: /^issuer/ });
  }
  t.match(await declare({ role: 'admin' }), { status: 400, detail: /role/ });
  t.match(await declare({ name: 'acme' }), { error: 'name_taken' });
  t.match(await declare({}), { data: { role: 'customer', allow_signup: false, has_secret: false } });

  const route = `/admin/providers/${acme.provider_id}`;
  t.equal((await admin.send('PATCH', route, { role: 'admin' })).status, 400);
  const answers = [
    await admin.patch(route, { label: 'Staff' }),
    await admin.get(route),
    await admin.get('/admin/providers'),
  ];
  t.match(answers[0], { has_secret: true });
  t.notMatch(JSON.stringify(answers), CLIENT_SECRET);
  t.match(await admin.patch(route, { client_secret: null }), { has_secret: false });
});

t.test('a provider that lists both ways to send the secret, and takes only the header, can be used', async (t) => {
  const { acme } = await world(t, { method: 'client_secret_basic' });
  const path = '/.well-known/openid-configuration';
  const token_endpoint_auth_methods_supported = ['client_secret_basic', 'client_secret_post'];
  const metadata = { ...(await (await fetch(acme.issuer + path)).json()), token_endpoint_auth_methods_supported };
  acme.faults[path] = (_request, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(metadata));
  t.match(await acme.signIn('17'), { status: 200, url: { pathname: '/account' } });

  acme.faults['/auth'] = (request, response, serve) => {
    request.url = request.url.replace(/&(max_age|prompt)=\w+/g, '');
    serve(request, response);
  };
  const browser = formBrowser(new URL(acme.redirect_uri).origin);
  await acme.signIn('17', browser);
  const asked = await browser.open('/linked-accounts/acme', await formFields(browser));
  t.equal(asked.url.pathname, '/sign-in', 'with no auth_time, the sign-in is not recent');
  t.match(await acme.signIn('17', browser, asked.url), { status: 400, text: /does not say when/ });
});

async function formFields(browser) {
  return { form_token: /name="form_token" value="(.*?)"/.exec((await browser.open('/linked-accounts')).text)[1] };
}

t.test('"Use another account" makes the provider ask who it is', async (t) => {
  const { url, acme, client, links } = await world(t);
  const [browser, there] = [formBrowser(url), formBrowser(acme.issuer)];
  const consent = await acme.signIn('17', browser, client.request().url, there);
  const left = await (await consent.submit({}, 'Use another account')).submit({}, '/sign-in/acme');
  t.equal(left.leftFor.searchParams.get('prompt'), 'login');
  t.match((await browser.open(await acme.authenticate(left, '18'))).url.pathname, /consent/);
  t.equal((await links()).length, 2);
});
