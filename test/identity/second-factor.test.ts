import t from 'tap';
import { addFactorOn, codeAt, keyOn, recoveryCodesOn } from '../support/authenticator.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser, oauthClient, PASSWORD } from '../support/form-browser.ts';
import { declareProvider } from '../support/provider.ts';
import { serverWithUser, signInAsCli } from '../support/sign-in.ts';

const server = await serverWithUser(t, { workers: false });
const { url, admin, client } = server;
const clock = await server.database.stopClock();
const NEW_PASSWORD = { password: 'plums in the icebox', repeated: 'plums in the icebox' };

const isSignedIn = async (browser) => (await browser.open('/account')).url.pathname === '/account';
const linkFor = async ({ user_id }) => (await admin.post(`/admin/users/${user_id}/password-link`)).url;
const givePassword = async ({ name }, start = '/account', browser = formBrowser(url)) => ({
  ...(await (await browser.open(start)).submit({ name, password: PASSWORD })),
  browser,
});

async function withFactor(name, role = 'customer') {
  const own = await consoleAs(server, { name, role });
  return { ...own, ...(await addFactorOn(await own.open('/second-factor/new'), clock)) };
}

t.test('adding one needs a recent sign-in and a right code, and signs other browsers out', async (t) => {
  const own = await consoleAs(server, { name: 'adder', role: 'member' });
  const other = (await givePassword(own.user)).browser;
  const cli = await signInAsCli(url, own.user, 'openid reservations', other);
  const program = await client.signIn(own.user, {}, other);
  const page = await own.open('/second-factor/new');
  t.equal(keyOn(await own.open(page.url)), keyOn(page), 'a reload shows the same key');
  t.match(wordsOf(await page.submit({ code: codeAt(keyOn(page), await clock.now(), 2) })), 'That code is wrong');
  const { recovery, shown, key } = await addFactorOn(page, clock);
  t.equal(new Set(recovery).size, 10);
  t.equal(recoveryCodesOn(await own.open(shown.url)), undefined, 'they are shown once');
  t.same([await isSignedIn(own), await isSignedIn(other)], [true, false]);
  t.same([(await cli.send('GET', '/account')).status, await server.works(program)], [401, true]);
  t.match(await admin.get(`/admin/users/${own.user.user_id}`), { has_second_factor: true });
  t.notMatch(JSON.stringify(await server.database.sql('select * from second_factors')), recovery[0]);
  t.notMatch(server.logLines.join(), key);
  await clock.advance(601);
  t.equal((await own.open('/second-factor/new')).url.pathname, '/sign-in');
});

t.test('the console, the account, consent and device login each ask for the code', async (t) => {
  const { user, next } = await withFactor('everywhere', 'admin');
  const device = await oauthClient(url, 'leasehold-cli').post('/oauth/device', { scope: 'openid admin' });
  for (const [start, words] of [
    ['/console/users', 'Users'],
    ['/account', 'Your account'],
    [client.request({ prompt: 'login' }).url, 'Continue to Sketchpad'],
    [device.verification_uri_complete, 'Command-line sign-in'],
  ]) {
    const asked = await givePassword(user, start);
    t.equal(asked.url.pathname, '/second-step');
    for (const path of [start.replace('prompt', 'other'), '/password', '/second-factor/new', '/second-factor'])
      if (!path.includes('/oauth/')) t.equal((await asked.browser.open(path)).url.pathname, '/sign-in');
    const copied = formBrowser(url, { cookie: [...asked.browser.cookies.values()].join('; ') });
    t.match(wordsOf(await asked.submit({ code: (await next()).replace(/.../, ' $& ') })), words);
    t.notOk(await isSignedIn(copied), 'the cookie from before the code is worthless');
  }
});

t.test('a provider does not get round it', async (t) => {
  const provider = await declareProvider(t, server);
  const first = formBrowser(url);
  await provider.signIn('17', first);
  const { next } = await addFactorOn(await first.open('/second-factor/new'), clock);
  const second = formBrowser(url);
  const asked = await provider.signIn('17', second);
  t.notOk(await isSignedIn(second));
  t.equal((await asked.submit({ code: await next() })).url.pathname, '/account');
});

t.test('a password link changes nothing without the code, and ends with the factor', async (t) => {
  const own = await withFactor('linked');
  const page = await formBrowser(url).open(await linkFor(own.user));
  t.match(wordsOf(await page.submit(NEW_PASSWORD)), 'That code is wrong');
  t.ok(await isSignedIn(own));
  t.equal((await page.submit({ ...NEW_PASSWORD, code: await own.next() })).url.pathname, '/account');
  const heldBack = await linkFor(own.user);
  await admin.delete(`/admin/users/${own.user.user_id}/second-factor`);
  t.match(wordsOf(await formBrowser(url).open(heldBack)), 'no longer works');
});

t.test('wrong codes stop a guesser for a day, but not the owner', async (t) => {
  const own = await withFactor('guessed');
  const guessing = await givePassword(own.user);
  for (let count = 0; count < 20; count++) await guessing.submit({ code: codeAt(own.key, await clock.now(), 5) });
  await clock.advance(3600);
  const elsewhere = await givePassword(own.user);
  t.match(wordsOf(await elsewhere.submit({ code: await own.next() })), 'Try again in 23 h');
  const atHome = await givePassword(own.user, '/sign-in', own);
  t.equal((await atHome.submit({ code: await own.next() })).url.pathname, '/account');
  const typed = own.recovery[0].toUpperCase().replaceAll('-', ' ').replaceAll('O', '0');
  t.equal((await elsewhere.submit({ code: typed })).url.pathname, '/account');
});

t.test('its owner renews the recovery codes, replaces it and removes it, each with a code', async (t) => {
  const own = await withFactor('owner');
  const change = async (change, code) => (await own.open('/second-factor')).submit({ change, code });
  const renewed = recoveryCodesOn(await change('renew', own.recovery[0]));
  t.match(wordsOf(await change('remove', own.recovery[1])), 'That recovery code is wrong');
  const replace = async (present_code) => addFactorOn(await own.open('/second-factor/new'), clock, { present_code });
  t.equal((await replace('')).recovery, undefined);
  const replaced = await replace(renewed[0]);
  t.match(wordsOf(await change('remove', await own.next())), 'That code is wrong');
  t.match(wordsOf(await change('remove', await replaced.next())), 'Your second factor is removed');
  t.equal((await givePassword(own.user)).url.pathname, '/account');
});

t.test('once it is required, staff can do nothing but add one, and the admin token resets the last', async (t) => {
  const chief = await withFactor('chief', 'admin');
  const lacking = await consoleAs(server, { user_id: 'usr_admin' });
  const member = await consoleAs(server, { name: 'promoted', role: 'member' });
  const cli = await signInAsCli(url, lacking.user, 'openid admin', lacking);
  t.match(wordsOf(await chief.act('/console/users', 'require')), 'Staff must now have a second factor');
  t.same([await isSignedIn(lacking), (await cli.send('GET', '/account')).status], [false, 401]);
  t.ok(await isSignedIn(member));
  await admin.patch(`/admin/users/${member.user.user_id}`, { role: 'admin' });
  t.notOk(await isSignedIn(member));
  const removal = (await chief.open('/second-factor')).submit({ change: 'remove', code: await chief.next() });
  t.match(wordsOf(await removal), 'Staff must have a second factor');

  for (const round of ['first', 'after a reset']) {
    const asked = await givePassword(lacking.user, '/console/tokens');
    t.equal(asked.url.pathname, '/second-factor/new', round);
    t.notOk(await isSignedIn(asked.browser));
    t.match((await addFactorOn(asked, clock)).shown.text, 'href="/console/tokens">Continue');
    t.ok(await isSignedIn(asked.browser));
    await admin.delete('/admin/users/usr_admin/second-factor');
    t.notOk(await isSignedIn(asked.browser));
  }
  t.match(await admin.send('DELETE', '/admin/users/usr_admin/second-factor'), { error: 'second_factor_not_found' });
});
