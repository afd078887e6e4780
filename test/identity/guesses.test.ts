import t from 'tap';
import { sourceAddress } from '../../src/http/source.ts';
import { MANY_WRONG_IN_GROUP, MAX_WRONG_GUESSES, MAX_WRONG_IN_GROUP } from '../../src/identity/guesses.ts';
import { formBrowser, PASSWORD } from '../support/form-browser.ts';
import { givePassword } from '../support/passwords.ts';
import { startServer } from '../support/server.ts';

const { url, admin, database } = await startServer(t);
const clock = await database.stopClock();
let users = 0;
const newUser = async () =>
  givePassword(database, await admin.post('/admin/users', { name: `user${++users}`, role: 'member' }));
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));
const countOf = (answers, status) => answers.filter((answer) => answer.status === status).length;

/** A proxy on this machine forwards the address. Each try is from a new browser, unless it is given one. */
async function signIn(address, { name }, password = PASSWORD, browser = formBrowser(url)) {
  return (await browser.open('/sign-in')).submit({ name, password }, '', { 'x-forwarded-for': address });
}

t.beforeEach(() => clock.advance(900));

t.test('a guesser is stopped for a while, and nobody else at their address is', async (t) => {
  const [owner, colleague] = [await newUser(), await newUser()];
  const own = formBrowser(url);
  await signIn('192.0.2.1', owner, PASSWORD, own);
  const guesses = await times(MAX_WRONG_GUESSES + 5, () => signIn('192.0.2.1', owner, 'wrong'));
  t.same([countOf(guesses, 400), countOf(guesses, 429)], [MAX_WRONG_GUESSES, 5]);
  const refused = await signIn('192.0.2.1', owner);
  t.match(refused, { status: 429, text: /Try again in 15 min/ });
  t.equal(refused.headers.get('retry-after'), '900');
  t.has(await signIn('192.0.2.1', colleague), { status: 200 });
  t.has(await signIn('192.0.2.1', owner, PASSWORD, own), { status: 200 }, 'not even the owner, in their own browser');
  t.has(await signIn('192.0.2.2', owner), { status: 200 });
  await clock.advance(900);
  t.has(await signIn('192.0.2.1', owner), { status: 200 });
});

t.test('a limit does not last longer because the clock went back', async (t) => {
  const owner = await newUser();
  await signIn('192.0.2.1', owner, 'wrong');
  await database.sql(`update failed_guesses set failures = 100, resets_at = resets_at + interval '6 hours'`);
  t.has(await signIn('192.0.2.1', owner, 'wrong'), { status: 400 });
  t.has(await signIn('192.0.2.1', owner), { status: 200 });
  await database.sql('delete from failed_guesses');
});

t.test("a browser is limited wherever it goes, and so is the owner's own", async (t) => {
  const owner = await newUser();
  const [stranger, own] = [formBrowser(url), formBrowser(url)];
  await Promise.all([stranger.open('/sign-in'), signIn('192.0.2.1', owner, PASSWORD, own)]);
  for (const browser of [stranger, own]) {
    await times(MAX_WRONG_GUESSES, (n) => signIn(`192.0.2.${n}`, owner, 'wrong', browser));
    t.has(await signIn('192.0.2.200', owner, PASSWORD, browser), { status: 429 });
  }
});

t.test('guesses at one account from many addresses are limited, and its owner still gets in', async (t) => {
  const owner = await newUser();
  const own = formBrowser(url);
  await signIn('192.0.2.250', owner, PASSWORD, own);
  await times(MANY_WRONG_IN_GROUP, (n) => signIn(`192.0.2.${n}`, owner, 'wrong'));
  t.has(await signIn('192.0.2.1', owner), { status: 429 }, 'first each address has one try');
  t.has(await signIn('192.0.2.251', owner), { status: 200 });

  const rest = MAX_WRONG_IN_GROUP - MANY_WRONG_IN_GROUP;
  t.equal(countOf(await times(rest + 5, (n) => signIn(`192.0.2.${100 + n}`, owner, 'wrong')), 400), rest);
  t.has(await signIn('192.0.2.252', owner), { status: 429 }, 'then a new one has none');
  t.has(await signIn('192.0.2.250', owner), { status: 200 }, 'a known address');
  t.has(await signIn('192.0.2.253', owner, PASSWORD, own), { status: 200 }, 'a known browser');

  const link = await admin.post(`/admin/users/${owner.user_id}/password-link`);
  const form = await formBrowser(url, { 'x-forwarded-for': '192.0.2.254' }).open(link.url);
  t.has(await form.submit({ password: PASSWORD, repeated: PASSWORD }), { status: 200 });
  t.has(await signIn('192.0.2.254', owner), { status: 200 }, 'a link makes a place known');
});

t.test('guesses at many accounts from one address are limited, except for those who are known there', async (t) => {
  const [known, unknown, ...targets] = await Promise.all([newUser(), newUser(), newUser(), newUser(), newUser()]);
  await signIn('2001:db8::1', known);
  await times(targets.length, (n) => signIn(`2001:db8::${n + 2}`, targets[n], 'wrong'));
  await database.sql('update failed_guesses set failures = $1 where failures = $2', [
    MAX_WRONG_IN_GROUP,
    targets.length,
  ]);
  t.has(await signIn('2001:db8::9', unknown), { status: 429 });
  t.has(await signIn('2001:db8::9', known), { status: 200 });
  t.has(await signIn('2001:db8:1::9', unknown), { status: 200 });
});

t.test('only a proxy on this machine is believed without a setting, and only for its own entry', async (t) => {
  for (const [ip, forwarded, source] of [
    ['192.0.2.1', '192.0.2.2', '192.0.2.1'],
    ['127.0.0.1', undefined, '127.0.0.1'],
    ['::1', '192.0.2.2, 192.0.2.3', '192.0.2.3'],
    ['::ffff:127.0.0.1', '192.0.2.2,127.0.0.1', '192.0.2.2'],
    ['127.0.0.1', '192.0.2.2, unknown', '127.0.0.1'],
  ]) {
    t.equal(sourceAddress({ ip, headers: { 'x-forwarded-for': forwarded } }), source, `${ip} for ${forwarded}`);
  }
});

t.test('a common password is refused wherever one is set', async (t) => {
  const refused = { status: 400, error: 'invalid_request', detail: /too common/ };
  const name = 'quillon.vex';
  for (const password of ['password', 'P@ssw0rd1', 'ｐａｓｓｗｏｒｄ', '12345678', 'aaaaaaaa', 'Leasehold1', name]) {
    t.match(await admin.send('POST', '/admin/users', { name, role: 'member', password }), refused, password);
  }
  t.match(await admin.send('PATCH', '/admin/users/usr_admin', { password: 'password' }), refused);
  const common = { current: PASSWORD, password: 'iloveyou', repeated: 'iloveyou' };
  const browser = formBrowser(url);
  await signIn('192.0.2.1', await newUser(), PASSWORD, browser);
  for (const page of ['/password', (await admin.post('/admin/users/usr_admin/password-link')).url]) {
    t.match(await (await browser.open(page)).submit(common), { status: 400, text: /too common/ });
  }
});
