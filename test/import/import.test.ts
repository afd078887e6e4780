import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Api } from '../../src/client/api.ts';
import { importCodes } from '../../src/client/code-import.ts';
import { newCode } from '../../src/licensing/codes/format.ts';
import { runCli, temporaryDirectory } from '../support/cli.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

const LIMIT = 16 * 2 ** 20;

const server = await startServer(t);
const { admin, database } = server;
const shop = await openShop(admin);
const api = new Api({ url: server.url, token: admin.token });
const send = (file, options = {}) => importCodes(api, file, { product_id: shop.product_id, ...options });
const countCodes = async () => (await database.sql('select count(*)::int from codes'))[0].count;
const refusal = (detail) => ({ body: { error: 'invalid_request', detail } });

t.test('imported codes can be activated, found and refunded, and importing them again changes nothing', async (t) => {
  const [used, spare] = [newCode(), newCode()];
  const file = Buffer.from(`\uFEFFCode;Order ID;Buyer\r\n${used};B-1;Zoë\r\n${spare};B-1;\r\n${newCode()};;\r\n`);
  const report = { new_codes: 3, new_orders: 1, already_imported: 0, ignored_columns: ['Buyer'] };
  t.has(await send(file, { dry_run: true }), { ...report, dry_run: true });
  t.equal(await countCodes(), 0);
  const both = await Promise.all([send(file), send(file)]);
  t.same(both.map(({ new_codes }) => new_codes).sort(), [0, 3]);

  const customer = await shop.newCustomer();
  const { authorization_id } = await customer.post('/authorizations/activate', { code: used.toLowerCase() });
  t.has(await admin.get('/admin/authorizations?order_id=B-1'), { authorizations: [{ authorization_id }] });
  t.has(await admin.post('/admin/orders/B-1/refund'), {
    voided_codes: [spare],
    refunded_authorizations: [authorization_id],
  });
  t.has(await send(file), { new_codes: 0, new_orders: 0, already_imported: 3 });
  t.has(await admin.get(`/admin/codes?code=${spare}`), { codes: [{ status: 'voided' }] });
});

t.test("a code keeps its end and its buyer's address, whatever the product's days", async (t) => {
  const { product_id, newCustomer } = await openShop(admin, { name: 'Yearly', duration_days: 365 });
  const [ending, perpetual, ended] = [newCode(), newCode(), newCode()];
  const file = `License Key,Email,Expires,State
    ${ending},One <one@example.com>,2091-01-20,NY\n${perpetual},,,Ontario\n${ended},,2020-06-30,`;
  t.has(await send(file, { product_id }), { end_column: 'Expires', email_column: 'Email', ignored_columns: ['State'] });
  const customer = await newCustomer();
  const activate = (code) => customer.post('/authorizations/activate', { code });
  t.has(await activate(ending), { status: 'active', expires_at: '2091-01-20T23:59:59.000Z' });
  t.has(await activate(perpetual), { status: 'active', perpetual: true });
  t.has(await activate(ended), { status: 'expired' });
  t.has(await admin.get('/admin/codes?email=ONE@example.com'), { codes: [{ code: ending, email: 'one@example.com' }] });
  t.equal((await admin.get('/admin/authorizations?email=one@example.com')).authorizations.length, 1);
  await t.rejects(send(`code,State\n${newCode()},Revoked`), refusal(/Line 2: its status under "State"/));
  await t.rejects(send(Buffer.from('PK\x03\x04\xff', 'latin1')), refusal(/\.xlsx.*CSV UTF-8/));
});

t.test('a row that has expired is taken with its end, and a later end is not dropped unsaid', async (t) => {
  const [ended, running] = [newCode(), newCode()];
  const file = (end, status) => `code,expires,status\n${ended},2020-06-30,expired\n${running},${end},${status}`;
  await t.rejects(send(file('2091-01-20', 'expired')), refusal(/imported\. Line 3: its status [^:]*$/));
  t.has(await send(file('2091-01-20', 'active')), { new_codes: 2 });
  t.has(await send(file('2090-01-20', 'active')), { already_imported: 2 });
  await t.rejects(send(file('2092-01-20', 'active')), refusal(/imported\. Line 3: .*with an earlier end/));
});

t.test('a code whose status is not known to be good is a bad row, unless it is withdrawn here too', async (t) => {
  const before = await countCodes();
  const statuses = ['Active', 'voided', '', 'REVOKED', 'storniert', 'used'];
  const file = ['code,Licence Status', ...statuses.map((status) => `${newCode()},${status}`)].join('\n');
  await t.rejects(send(file), refusal(/^Nothing was imported\. Line 3: its status .* Line 5: .* Line 6: [^:]*$/));
  t.equal(await countCodes(), before);

  const refunded = `code,order,status\n${await shop.issueCode('S-1')},S-1,refunded`;
  await t.rejects(send(refunded), refusal(/Line 2: its status/));
  await admin.post('/admin/orders/S-1/refund');
  t.has(await send(refunded), { already_imported: 1, ignored_columns: [] });
});

t.test("an export brings no refunded buyer's code to life on another server", async (t) => {
  const elsewhere = await startServer(t);
  const old = await openShop(elsewhere.admin);
  await old.sell('E-1');
  await old.sell('E-2');
  await elsewhere.admin.post('/admin/orders/E-1/refund');
  const staff = await consoleAs(elsewhere);
  const { text } = await staff.open('/console/codes.csv');
  await t.rejects(send(text), refusal(/^Nothing was imported\. Line 3: its status [^:]*$/));

  const yearly = await openShop(elsewhere.admin, { name: 'Yearly', duration_days: 365 });
  const [unsold, { authorization_id }] = [await yearly.issueCode(), await yearly.sell('E-3')];
  const { expires_at } = await elsewhere.admin.get(`/admin/authorizations/${authorization_id}`);
  const { product_id } = await openShop(admin, { name: 'Moved', duration_days: 365 });
  const moved = await staff.open(`/console/codes.csv?product_id=${yearly.product_id}`);
  await send(moved.text, { product_id });
  t.has((await admin.get('/admin/codes?order_id=E-3')).codes, [{ ends_at: expires_at }], 'and keeps each term');
  t.has((await admin.get(`/admin/codes?code=${unsold}`)).codes, [{ ends_at: null, perpetual: false }]);
});

t.test('a row that conflicts with what exists is named, and nothing is imported', async (t) => {
  const product = { application_id: shop.application_id, name: 'Lite', auth_type: 'device', duration_days: 0 };
  const { product_id } = await admin.post('/admin/products', product);
  const [foreign] = (await admin.post('/admin/codes', { product_id, count: 1 })).codes;
  const own = await shop.issueCode('C-1');
  const before = await countCodes();
  const file = `code,order\n${newCode()},C-9\n${foreign},\n${own},C-2\n${newCode()},C-1`;
  for (const dry_run of [true, false]) {
    await t.rejects(
      send(file, { dry_run }),
      refusal(/Line 3: .*another product.*Line 4: .*this order.*Line 5: the order exists/),
    );
  }
  await t.rejects(send(Buffer.from(`code,name\n${newCode()},Zoë`, 'latin1')), refusal(/not UTF-8/));
  await t.rejects(send(`code\n${newCode()}`, { product_id: 'none' }), { code: 'product_not_found' });
  t.equal(await countCodes(), before);
});

t.test('a long import tells how far it has come, and an order may span its parts', async (t) => {
  const rows = Array.from({ length: 4100 }, (_, n) => `${newCode()},${n === 4099 ? 'last' : `D-${n % 100}`}`);
  const letGo = await database.hold("insert into orders values ('last'); delete from orders where id = 'last'");
  const seen = [];
  const importing = send(`code,order\n${rows.join('\n')}`, { onProgress: (percent) => seen.push(percent) });
  await until(() => seen.some((percent) => percent > 0));
  await letGo();
  t.has(await importing, { new_codes: 4100, new_orders: 101 });
  t.same(
    seen,
    seen.toSorted((a, b) => a - b),
  );
  t.equal(seen.at(-1), 100);
  t.same(await database.sql("select quantity from order_items where order_id = 'D-7'"), [{ quantity: 41 }]);
});

t.test('the command rehearses, imports, and names a bad line or a file that is too large', async (t) => {
  const file = join(temporaryDirectory(t), 'codes.csv');
  const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: admin.token };
  const run = (...more) => runCli(t, ['import', file, '--product', 'Darkroom Pro', ...more], env);
  writeFileSync(file, 'code\nSHORT\n');
  t.match(await run(), { code: 1, stderr: /^Line 2: the code has fewer.* --allow-guessable\.$/m });
  t.match(await run('--allow-guessable', '--dry-run'), { code: 0, stdout: /new_codes +1\n.*dry run/s });
  t.match(await run('--allow-guessable'), { code: 0, stdout: /new_codes +1\n.*Imported/s });
  truncateSync(file, LIMIT + 1);
  t.match(await run(), { code: 1, stderr: /16 MiB at most/ });
});

/** A file of exactly this size. */
function fileOf(bytes) {
  const rows = Array.from({ length: 600 }, () => `${newCode()},${'x'.repeat(27_920)}`);
  return `code,note\n${rows.join('\n')}\n${newCode()},`.padEnd(bytes, 'x');
}

/** Posts the console's form as a browser with no script does. */
async function upload(browser, text) {
  const body = new FormData();
  const form_token = /name="form_token" value="(.*?)"/.exec((await browser.open('/console/account')).text)[1];
  for (const [name, value] of Object.entries({ form_token, action: 'dry_run', product_id: shop.product_id }))
    body.set(name, value);
  body.set('file', new Blob([text]), 'codes.csv');
  const headers = { cookie: [...browser.cookies.values()].join('; ') };
  const response = await fetch(`${server.url}/console/import`, { method: 'POST', body, headers });
  return { status: response.status, words: wordsOf({ text: await response.text() }) };
}

t.test('the API and the console take a file of 16 MiB, and not one byte more', async (t) => {
  t.has(await send(fileOf(LIMIT), { dry_run: true }), { new_codes: 601 });
  await t.rejects(send(fileOf(LIMIT + 1)), { code: 'payload_too_large' });
  const staff = await consoleAs(server);
  t.match(await upload(staff, fileOf(LIMIT)), { status: 200, words: /New codes 601/ });
  t.match(await upload(staff, fileOf(LIMIT + 1)), { status: 413, words: /16 MiB at most/ });
});

t.test("the console reads nobody's upload but an admin's, and names a broken one", async (t) => {
  t.has(await upload(await consoleAs(server, { role: 'member' }), `code\n${newCode()}`), { status: 403 });
  const broken = { 'content-type': 'multipart/form-data; boundary=x' };
  const staff = await consoleAs(server, { name: 'uploader' });
  t.match(await staff.open('/console/import', { not: 'multipart' }, broken), {
    status: 400,
    text: /could not be read/,
  });
  t.has(await formBrowser(server.url).open('/console/import', { not: 'multipart' }, broken), { status: 403 });
});
