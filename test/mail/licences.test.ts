import t from 'tap';
import { readSettings } from '../../src/settings/settings.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { startSmtp } from '../support/smtp.ts';
import { until } from '../support/until.ts';

const smtp = await startSmtp(t);
const server = await startServer(t, { env: smtp.env });
const { url, admin, database } = server;
const { product_id, application_id } = await openShop(admin);
await admin.patch(`/admin/applications/${application_id}`, { support_contact: 'help@example.com' });

const delivered = () => smtp.delivered(server);
const state = async (order, version, email, item = {}) =>
  (await admin.put(`/admin/orders/${order}`, { version, email, items: [{ item_id: 'a', product_id, ...item }] }))
    .items[0];

t.test('a buyer is mailed new codes, and nothing for a repeat, a renewal or a refund', async (t) => {
  const { codes } = await state('1', 1, 'buyr@example.com');
  t.match(await delivered(), [{ recipients: ['buyr@example.com'], text: codes[0] }]);
  await state('1', 1, 'buyr@example.com');
  await state('1', 2, 'buyr@example.com', { ends_at: '2099-01-01' });
  await state('2', 2, 'buyr@example.com', { status: 'refunded' });
  await state('2', 1, 'buyr@example.com');
  t.same(await delivered(), []);
  await state('1', 3, 'buyer@example.com');
  t.match(await delivered(), [{ recipients: ['buyer@example.com'], text: /Need help\? help@example.com/ }]);
  await admin.post('/admin/orders/1/mail');
  t.match(await delivered(), [{ text: codes[0] }]);
});

t.test('a buyer who lost their codes gets those that are still good', async (t) => {
  const sold = [await state('3', 1, 'Lost@example.com'), await state('4', 1, 'Lost@example.com', { seats: 2 })];
  const refunded = [await state('5', 1, 'Lost@example.com'), await state('6', 1, 'Lost@example.com', { seats: 2 })];
  const buyer = await consoleAs(server, { name: 'lost', role: 'customer' });
  for (const { codes } of [...sold, ...refunded]) await buyer.act('/account', 'redeem', { code: codes[0] });
  for (const order of [5, 6]) await admin.post(`/admin/orders/${order}/refund`);
  await delivered();
  await (await formBrowser(url).open('/lost-codes')).submit({ email: 'lost@example.com' });
  const [{ text, recipients }] = await delivered();
  t.same(recipients, ['Lost@example.com']);
  t.same(text.match(/^\S{23}(?= )/gm).sort(), sold.flatMap(({ codes }) => codes).sort());
  await admin.delete(`/admin/users/${buyer.user.user_id}`);
  t.same((await admin.get('/admin/mails?email=lost@example.com')).mails, []);
});

t.test('a mailbox with many orders gets the rest together, later', async (t) => {
  await database.sql(`insert into mails (kind, address, folded_address, mailbox, asker, about, status, attempts)
    select 'codes', '', '', 'busy@example.com', '', '{}', 'sent', 1 from generate_series(1, 10)`);
  for (const order of ['7', '8']) await state(order, 1, 'busy@example.com');
  const later = "delete from mails where status = 'waiting' returning about";
  t.same(await database.sql(later), [{ about: ['7', '8'] }]);
  t.same(smtp.received, []);
});

t.test("an invitation is mailed, and its sender's name stays text", async (t) => {
  const { codes, pool_id } = await state('9', 1, undefined, { seats: 2 });
  const name = 'Bcc: x@example.org\u2028\u202e<b>';
  await admin.patch(`/admin/applications/${application_id}`, { name: 'Ofen für\u2028Bcc: x@example.org' });
  const manager = await consoleAs(server, { name, role: 'customer' });
  await manager.act('/account', 'redeem', { code: codes[0] });
  const invite = (email) => manager.act(`/account/pools/${pool_id}`, 'invite', { email });
  t.equal((await invite('a@example.com\r\nBcc: x@example.org')).status, 400);
  t.match(wordsOf(await invite('joiner@example.com')), /on its way.*joiner@example.com/);
  const [mail] = await delivered();
  t.same([mail.recipients, mail.bcc, mail.html], [['joiner@example.com'], undefined, undefined]);
  t.equal(mail.subject, 'You are invited to use Ofen für Bcc: x@example.org');
  t.match(mail.text, 'by “Bcc: x@example.org <b>”');
  const joiner = await consoleAs(server, { name: 'joiner', role: 'customer' });
  t.match(wordsOf(await (await joiner.open(mail.link)).submit({}, 'Join')), 'Shared licences');
  for (const _ of [2, 3]) await invite('joiner@example.com');
  t.match(wordsOf(await invite('joiner@example.com')), 'has had several such mails today');
  await delivered();
});

t.test('a mail that is refused for good is not tried again, and an admin sees why', async (t) => {
  smtp.refusals.push(550);
  const staff = await consoleAs(server);
  await staff.act('/console/mail', 'test', { email: 'gone@example.com' });
  t.same(await delivered(), []);
  t.match(await staff.words('/console/mail?status=failed'), /gone@example.com Test failed .* \(EMESSAGE 550\)/i);
});

t.test('a mail waits while the password is wrong, and is given up after three days', async (t) => {
  const env = { ...smtp.env, SMTP_URL: smtp.env.SMTP_URL.replace('word@', '@') };
  const mistaken = await startServer(t, { env });
  const clock = await mistaken.database.stopClock();
  await mistaken.admin.post('/admin/mails/test', { email: 'a@example.com' });
  const read = async () => (await mistaken.admin.get('/admin/mails')).mails[0];
  await until(async () => (await read()).note);
  t.match(await read(), { status: 'waiting', note: /refused the name or the password/ });
  await clock.advance(3 * 86_400 + 1);
  await until(async () => (await read()).status === 'failed');
});

t.test("without mail, the pages show the application's support contact", async (t) => {
  const plain = await startServer(t, { database, workers: false });
  for (const path of ['/sign-in', '/forgot-password', '/lost-codes', '/password?link=old']) {
    t.match((await formBrowser(plain.url).open(path)).text, /Contact support.*mailto:help@example.com/s, path);
  }
  t.match(await plain.admin.send('POST', '/admin/orders/1/mail'), { error: 'mail_not_configured' });
  t.throws(() => readSettings({ SMTP_URL: smtp.env.SMTP_URL }), /LEASEHOLD_MAIL_FROM must be/);
  t.throws(() => readSettings({ LEASEHOLD_MAIL_FROM: 'a@example.com' }), /SMTP_URL must be/);
});
