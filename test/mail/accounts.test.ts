import t from 'tap';
import { addFactorOn } from '../support/authenticator.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser, PASSWORD } from '../support/form-browser.ts';
import { declareProvider } from '../support/provider.ts';
import { serverWithUser } from '../support/sign-in.ts';
import { startSmtp } from '../support/smtp.ts';

const smtp = await startSmtp(t);
const server = await serverWithUser(t, { env: smtp.env, allow_signup: true });
const { url, admin, client, database } = server;
const clock = await database.stopClock();
const NEW_PASSWORD = { password: 'plums in the icebox', repeated: 'plums in the icebox' };

const delivered = () => smtp.delivered(server);
const ask = async (path, email, browser = formBrowser(url)) =>
  (await browser.open(path)).submit({ email }, 'name="email"');
const signsIn = async (name, password = PASSWORD) =>
  (await (await formBrowser(url).open('/sign-in')).submit({ name, password })).url.pathname === '/account';

async function verify(browser, email) {
  await ask('/email', email, browser);
  return (await browser.open((await delivered())[0].link)).submit({}, 'Verify');
}

async function withAddress(name) {
  const own = await consoleAs(server, { name, role: 'customer' });
  await verify(own, `${name}@example.com`);
  return own;
}

async function resetLink(email) {
  await ask('/forgot-password', email);
  return (await delivered())[0]?.link;
}

t.test('an address counts only once the account that asked has opened its link', async (t) => {
  const own = await consoleAs(server, { name: 'potter', role: 'customer' });
  t.match(wordsOf(await ask('/email', 'potter at example', own)), 'That is not an email address');
  await ask('/email', ' Potter <Potter@Example.com>\u200b ', own);
  const [{ link, from, text }] = await delivered();
  t.same(from, { name: 'Kiln, Ltd', address: 'licences@example.com' });
  t.notMatch(text, /potter/i, 'a stranger who gets it reads nothing that the asker wrote');
  t.same([await signsIn('potter@example.com'), await resetLink('potter@example.com')], [false, undefined]);
  const other = await consoleAs(server, { name: 'other', role: 'customer' });
  const offered = await other.open(link);
  t.match(wordsOf(offered), 'for another account');
  t.equal((await other.open(link, { form_token: /form_token" value="(.*?)"/.exec(offered.text)[1] })).status, 400);

  t.match(wordsOf(await (await own.open(link)).submit({}, 'Verify')), 'Potter@Example.com is verified');
  t.match(wordsOf(await own.open(link)), 'no longer works');
  t.ok(await signsIn('POTTER@example.com '));
  t.match((await admin.get('/admin/users?email=potter@example.com')).users, [{ name: 'potter' }]);
  t.match(wordsOf(await verify(other, 'potter@example.com')), 'Another account has this address');
});

t.test('a reset link works once, and leads back to the application', async (t) => {
  const own = await withAddress('forgetful');
  const browser = formBrowser(url);
  const signIn = await browser.open(client.request().url);
  await ask(`/forgot-password${signIn.url.search}`, 'FORGETFUL@example.com', browser);
  const [{ link, recipients }] = await delivered();
  t.same(recipients, ['forgetful@example.com']);
  const later = await resetLink('forgetful@example.com');
  t.match(wordsOf(await (await browser.open(link)).submit(NEW_PASSWORD)), 'Continue to Sketchpad');
  for (const used of [link, later]) t.match(wordsOf(await browser.open(used)), 'no longer works');
  t.equal((await own.open('/account')).url.pathname, '/sign-in');
  const last = await resetLink('forgetful@example.com');
  await clock.advance(86_400);
  t.match(wordsOf(await browser.open(last)), 'no longer works');
});

t.test('a reset asks for the second factor, and ends when the address does', async (t) => {
  const own = await withAddress('careful');
  await addFactorOn(await own.open('/second-factor/new'), clock);
  const page = await formBrowser(url).open(await resetLink('careful@example.com'));
  t.match(wordsOf(await page.submit(NEW_PASSWORD)), 'That code is wrong');
  await verify(own, 'careful@example.org');
  t.match(await delivered(), [{ recipients: ['careful@example.com'], subject: /has changed/ }]);
  t.match(wordsOf(await own.open(page.url)), 'no longer works');
});

t.test("a provider's claim finds no account, and its users get no password", async (t) => {
  const own = await withAddress('claimed');
  const provider = await declareProvider(t, server);
  provider.people[17] = { email: 'claimed@example.com', email_verified: true };
  const browser = formBrowser(url);
  await provider.signIn('17', browser);
  t.not((await admin.get('/admin/links')).links[0].user_id, own.user.user_id);
  t.ok(await signsIn('claimed@example.com'), 'nor does its name hide the address');
  await verify(browser, 'through@example.com');
  await ask('/forgot-password', 'through@example.com');
  t.match(await delivered(), [{ text: /has no password/, link: undefined }]);
});

t.test('an address that a provider has not verified names no account, so it shows none and blocks none', async (t) => {
  await admin.post('/admin/users', { name: 'taken@example.com', role: 'customer' });
  const provider = await declareProvider(t, server, { name: 'open' });
  for (const name of ['taken', 'vacant']) {
    provider.people[name] = { preferred_username: `${name}@example.com`, email: `${name}@example.com` };
    t.match(wordsOf(await provider.signIn(name)), `Signed in as ${name} .`);
  }
});

t.test('an account that is only named by an address gets advice there, and no link', async (t) => {
  await consoleAs(server, { name: 'named@example.com', role: 'customer' });
  await ask('/forgot-password', 'Named@example.com');
  const [{ text, link }] = await delivered();
  t.match(text, 'not as its verified address');
  t.equal(link, undefined);
});

t.test('a newcomer signs up through a link, and goes on to the application', async (t) => {
  const browser = formBrowser(url);
  const signIn = await browser.open(client.request().url);
  await ask(`/sign-up${signIn.url.search}`, 'new@example.com', browser);
  const [{ link }] = await delivered();
  t.match(wordsOf(await (await browser.open(link)).submit(NEW_PASSWORD)), 'Continue to Sketchpad');
  t.match((await admin.get('/admin/users?name=new@example.com')).users, [{ email: 'new@example.com' }]);
  t.match(wordsOf(await browser.open(link)), 'no longer works');
});

t.test('a stranger gets the same page, whether or not an address has an account', async (t) => {
  const asker = await withAddress('known');
  // While no address can be looked up, an answer cannot depend on one, nor take longer for one.
  const rename = (from, to) =>
    database.sql(`alter table users rename ${from}folded_email to ${to}folded_email;
      alter table users rename ${from}folded_name to ${to}folded_name; alter table codes rename ${from}email to ${to}email`);
  await rename('', 'hidden_');
  for (const path of ['/forgot-password', `/sign-up?client_id=${server.application.client_id}`, '/lost-codes']) {
    const pages = await Promise.all(['known', 'nobody'].map((name) => ask(path, `${name}@example.com`)));
    const [known, nobody] = pages.map(({ text }) => text.replace(/known|nobody/g, ''));
    t.match(known, 'Check your mail');
    t.equal(known, nobody, path);
  }
  await rename('hidden_', '');
  const mails = (await delivered()).map(({ recipients, subject }) => `${recipients}: ${subject}`);
  t.same(mails.sort(), [
    'known@example.com: You already have a Sketchpad account',
    'known@example.com: Your password for Sketchpad',
    'nobody@example.com: Your new Sketchpad account',
  ]);
  t.match(wordsOf(await ask('/email', 'new@example.com', asker)), 'A link is on its way');
  await delivered();
});

t.test('nobody can flood a mailbox, or keep its owner from a reset', async (t) => {
  await withAddress('flooded');
  const many = (count, send) => Promise.all(Array.from({ length: count }, (_, index) => send(index)));
  await many(11, (index) => ask('/forgot-password', `flooded+${index}@example.com`));
  const pages = await many(6, () => ask('/forgot-password', 'flooded@example.com'));
  t.equal(new Set(pages.map(wordsOf)).size, 1);
  const links = (await delivered()).map(({ link }) => link);
  t.equal(links.length, 3);
  t.equal(await resetLink('flooded@example.com'), undefined);
  for (const link of links) t.match(wordsOf(await formBrowser(url).open(link)), 'Choose a password');

  await clock.advance(3600);
  const signUp = `/sign-up?client_id=${server.application.client_id}`;
  await many(12, (index) => ask(signUp, `Floo.ded+${index}@example.com`));
  t.equal((await delivered()).length, 10, 'aliases are one mailbox');
  await database.sql(`insert into mails (kind, address, folded_address, mailbox, asker, about, status)
    select kind, '', '', '', asker, about, 'sent' from mails, generate_series(1, 5) where address like 'Floo.ded%'`);
  t.equal((await ask(signUp, 'yet-another@example.com')).status, 429);
  await clock.advance(3600);
});

t.test('no table and no log holds a link, and a deleted user leaves no address', async (t) => {
  const own = await withAddress('leaving');
  smtp.refusals.push(451);
  const secret = new URL(await resetLink('leaving@example.com')).searchParams.get('link');
  const [{ everything }] = await database
    .sql(`
    create function dump() returns text language sql as $$
      select string_agg(query_to_xml(format('table %I.%I', schemaname, tablename), true, false, '')::text, '')
      from pg_tables where schemaname like 'leasehold%' $$`)
    .then(() => database.sql('select dump() as everything'));
  t.match(everything, 'leaving@example.com');
  t.notMatch(everything, secret);
  t.match(server.logLines.join(), 'refused the message (EMESSAGE 451)');
  t.notMatch(server.logLines.join(), /lhm_|leaving@/);
  await admin.delete(`/admin/users/${own.user.user_id}`);
  t.notOk((await database.sql('select dump()'))[0].dump.includes('leaving@'));
});
