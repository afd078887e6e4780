import t from 'tap';
import { roundedUp } from '../../src/console/shell/times.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const { admin } = server;
const staff = await consoleAs(server);

t.test('a refused form comes back with what was typed, and says which field is wrong', async (t) => {
  const page = await staff.act('/console/applications', 'create', { name: 'Kiln', redirect_uris: 'http://192.0.2.1/' });
  t.equal(page.status, 400);
  t.match(wordsOf(page), 'Redirect URIs must be https');
  t.match(page.text, 'value="Kiln"');
});

t.test('a form that is sent twice makes one thing', async (t) => {
  const list = await staff.open('/console/applications');
  const send = () => list.submit({ name: 'Twice' }, 'value="create"');
  const [first, second] = await Promise.all([send(), send()]);
  t.match(wordsOf(first), 'The application is registered.');
  t.equal(second.url.href, first.url.href);
  t.equal((await server.admin.get('/admin/applications?name=Twice')).applications.length, 1);
});

t.test('a post without the token of its form changes nothing', async (t) => {
  t.equal((await staff.open('/console/applications', { action: 'create', name: 'Forged' })).status, 403);
  t.same((await server.admin.get('/admin/applications?name=Forged')).applications, []);
});

t.test('what does not exist is a page that says so', async (t) => {
  for (const path of ['/console/nowhere', '/console/applications/app_none', '/account/nowhere']) {
    const page = await staff.open(path);
    t.equal(page.status, 404);
    t.match(wordsOf(page), 'There is no such');
  }
});

t.test('whoever is signed out in the middle of a request is asked to sign in, and changes nothing', async (t) => {
  const own = await startServer(t, { workers: false });
  const [reader, writer] = [await consoleAs(own, { name: 'reader' }), await consoleAs(own, { name: 'writer' })];
  const form = await writer.open('/console/applications');
  // A sign-in is marked as used after it has been checked, and before the page makes its calls.
  await own.database.sql(`
    update sign_ins set last_used_at = last_used_at - interval '2 minutes';
    create function end_sign_in() returns trigger language plpgsql
      as 'begin delete from sign_ins where id = new.id; return null; end';
    create trigger end_sign_in after update on sign_ins for each row execute function end_sign_in()`);
  for (const page of [await reader.open('/account'), await form.submit({ name: 'Late' }, 'value="create"')]) {
    t.equal(page.url.pathname, '/sign-in');
  }
  t.same((await own.admin.get('/admin/applications?name=Late')).applications, []);
});

t.test('a secret is shown once, and not lost with an answer that the browser dropped', async (t) => {
  const list = await staff.open('/console/tokens');
  const send = () => list.submit({ user: staff.user.name, name: 'once', orders: 'on' }, 'value="token"');
  const secretOf = ({ text }) => /<pre[^>]*>(.*?)</.exec(text)?.[1];
  const dropped = await send();
  staff.cookies.delete('leasehold_revealed');
  const seen = await send();
  t.match(secretOf(seen), /^lh/);
  t.equal(secretOf(seen), secretOf(dropped));
  t.notMatch(
    JSON.stringify(await server.database.sql("select encode(sealed, 'escape') from form_records")),
    secretOf(seen),
  );
  for (const again of [await staff.open(seen.url), await send()]) {
    t.match(wordsOf(again), 'The token is made. Its secret was shown once');
    t.equal(secretOf(again), undefined);
  }
  t.notMatch(await (await consoleAs(server, { name: 'colleague' })).words(seen.url), 'The token is made');
});

t.test('a stale form changes only what its user changed, and is refused where that has moved', async (t) => {
  const { product_id } = await openShop(admin);
  const { pool_id } = await admin.post('/admin/pools', { product_id, name: 'Team', seats: 1 });
  const read = () => admin.get(`/admin/pools/${pool_id}`);
  const stale = await staff.open(`/console/pools/${pool_id}`);
  await admin.patch(`/admin/pools/${pool_id}`, { seats: 5 });
  await stale.submit({ name: 'Studio', seats: '1' }, 'value="edit"');
  t.match(await read(), { name: 'Studio', seats: 5 });
  const refused = await stale.submit({ name: 'Team', seats: '2' }, 'value="edit"');
  t.match(wordsOf(refused), 'Seats was changed to “5” meanwhile');
  t.match(await read(), { name: 'Studio', seats: 5 });
  t.match(refused.text, 'value="Studio"');

  const sent = await Promise.all(['7', '8'].map((seats) => refused.submit({ name: 'Studio', seats }, 'value="edit"')));
  t.same(sent.map(({ status }) => status).sort(), [200, 400], 'of two at once, one is refused');
});

t.test('a second tab signs in too, and a form from before a sign-in offers a way on', async (t) => {
  const browser = formBrowser(server.url);
  const tabs = [await browser.open('/account/'), await browser.open('/account')];
  for (const tab of tabs) tab.next = await tab.submit({ name: staff.user.name, password: staff.user.password });
  t.equal(tabs[1].next.url.pathname, '/account');
  t.match(
    (await tabs[0].next.submit({ code: 'x' }, 'value="redeem"')).text,
    /has expired.*href="\/account">Start again/s,
  );
  t.equal((await (await browser.open('/sign-out')).submit()).url.pathname, '/sign-in');
});

t.test('a refusal is put in the words of its form', async (t) => {
  const { product_id } = await openShop(admin);
  const product = { name: 'Kiln', auth_type: 'device', duration_days: '0', max_devices: '1' };
  for (const [path, action, fields, words] of [
    [`/console/products/${product_id}`, 'edit', { ...product, features: 'a/b' }, 'Features is too long, or has a char'],
    ['/console/subscriptions', 'create', {}, 'Give either user or label'],
    ['/account', 'redeem', { code: ' ' }, 'Fill this in.'],
  ]) {
    t.match(wordsOf(await staff.act(path, action, fields)), words);
  }
});

t.test('a wait never reads shorter than it is', async (t) => {
  const waits = [0.2, 59.5, 115, 3601, 48 * 3600, 7 * 86_400 - 60].map((seconds) => roundedUp(seconds * 1000));
  t.same(waits, ['1 s', '1 min', '2 min', '1 h 1 min', '2 days', '7 days']);
});
