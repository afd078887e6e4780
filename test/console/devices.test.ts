import t from 'tap';
import { apiAs } from '../support/api.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser, oauthClient } from '../support/form-browser.ts';
import { device, openShop } from '../support/licensing.ts';
import { member } from '../support/pools.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const { admin, database } = server;
const clock = await database.stopClock();
const staff = await consoleAs(server);
const WEEK = 7 * 86_400;
let orders = 0;

/** A customer on their account page, whose programs each sign in through a browser of their own. */
async function customerOf(policy = {}) {
  const shop = await openShop(admin, { max_borrow_seconds: WEEK, ...policy });
  const { customer, authorization_id } = await shop.sell(`A-${++orders}`);
  const account = await consoleAs(server, customer);
  async function signIn() {
    const browser = formBrowser(server.url);
    const { access_token } = await oauthClient(server.url, shop.client_id).signIn(account.user, undefined, browser);
    return { browser, api: apiAs(server.url, access_token) };
  }
  return { shop, customer, authorization_id, account, signIn };
}

t.test('one step deals with a lost laptop, and spares the desktop', async (t) => {
  const { authorization_id, account, signIn } = await customerOf({ max_devices: 2 });
  const [onDesktop, onLaptop] = [await signIn(), await signIn()];
  const [desktop, laptop] = [onDesktop, onLaptop].map(({ api }) => device(api, authorization_id));
  await desktop.release(await desktop.acquire({ device_name: 'Desktop' }));
  const lease = await laptop.acquire({ device_name: 'Laptop' });
  t.match(await account.words('/account'), /from order A-1 .*Laptop holds the seat.* on Laptop .* on Desktop/);

  const words = wordsOf(await account.act('/account', 'lost'));
  t.match(words, /unbound and signed out. Another device can run from .* UTC\..*Laptop was stopped/);
  t.match(await laptop.tryHeartbeat(lease), { error: 'invalid_token' });
  t.equal((await onLaptop.browser.open('/account')).url.pathname, '/sign-in');
  const seat = await onDesktop.api.get(`/authorizations/${authorization_id}/seat`);
  t.has(seat, { device_name: 'Laptop', held_until: lease.expires_at, stopped: true, bindings_full: false });
  await clock.advanceTo(lease.expires_at);
  t.match(await desktop.acquire(), { generation: lease.generation + 1 });
});

t.test('a lost device stays bound past the limit on transfers, but is signed out', async (t) => {
  const { authorization_id, account, signIn } = await customerOf({ max_transfers: 0 });
  const laptop = device((await signIn()).api, authorization_id);
  const lease = await laptop.acquire({ device_name: 'Laptop' });
  t.match(wordsOf(await account.act('/account', 'lost')), /It stays bound.*A new device needs support's help/);
  t.match(await laptop.tryHeartbeat(lease), { error: 'invalid_token' });
});

t.test("a pool's member loses a laptop that has a loan, and nobody else can lose it for them", async (t) => {
  const { shop, customer, account, signIn } = await customerOf();
  const pool = { product_id: shop.product_id, name: 'Studio', seats: 1, member_ids: [customer.user_id] };
  const { pool_id } = await admin.post('/admin/pools', pool);
  await member((await signIn()).api, pool_id).acquire({ device_name: 'Laptop', borrow_seconds: WEEK });
  const [{ sign_in_id }] = (await admin.get(`/admin/sign-ins?user_id=${customer.user_id}`)).sign_ins;
  const stranger = await consoleAs(server, { role: 'customer' });
  t.match(await stranger.act('/account', 'redeem', { action: 'lost', subject: sign_in_id, shown: '' }), {
    status: 404,
  });
  t.match(wordsOf(await account.act('/account', 'lost')), /or sooner if support writes its loan off.*\( in 7 days \)/);
  await admin.patch(`/admin/pools/${pool_id}`, { seats: 0 });
  t.match(
    await staff.words(`/console/pools/${pool_id}`),
    /0 of 0, and 1 removed seat.*loan stopped Removed from the pool/,
  );
});

t.test('staff and the customer read the same about a loan, a sign-out and a refund', async (t) => {
  const { customer, authorization_id, account, signIn } = await customerOf();
  const laptop = device((await signIn()).api, authorization_id);
  const path = `/authorizations/${authorization_id}`;
  async function bothRead(words) {
    for (const page of [await staff.words(`/console${path}`), await account.words('/account')]) t.match(page, words);
  }
  await laptop.acquire({ device_name: 'Laptop', borrow_seconds: WEEK });
  await bothRead(/Laptop has borrowed the seat until .*in 7 days.*needs a transfer or an unbinding/);
  await admin.delete(`/admin/tokens/${customer.token_id}`);
  await account.act('/account', 'remove');
  await bothRead('Laptop was signed out, but may be offline, so its loan keeps the seat');
  await account.act('/account', 'unbind');
  await admin.patch(`/admin${path}`, { status: 'refunded' });
  await bothRead(/its loan keeps the seat.*The licence is refunded, so no device can take the seat/);
  t.notMatch(await account.words('/account'), 'and it will show here');
});

t.test("a device's new name outlasts the program's own", async (t) => {
  const { authorization_id, account, signIn } = await customerOf();
  const laptop = device((await signIn()).api, authorization_id);
  await laptop.release(await laptop.acquire({ device_name: 'DESKTOP-7F3K' }));
  await account.act('/account', 'rename', { device_name: 'Studio PC' });
  await laptop.bind('DESKTOP-7F3K');
  await laptop.acquire({ device_name: 'DESKTOP-7F3K' });
  t.match(await account.words('/account'), /^(?!.*DESKTOP).*Studio PC holds the seat.* on Studio PC/);
});

t.test('a licence and a pool that are in grace are not shown as simply active', async (t) => {
  const { shop, customer, account } = await customerOf({ duration_days: 1, grace_days: 7 });
  const pool = { product_id: shop.product_id, name: 'Late', seats: 1, member_ids: [customer.user_id] };
  await admin.post('/admin/pools', pool);
  await clock.advance(2 * 86_400);
  t.match(await account.words('/account'), /renew by .* in grace .* Late in grace/);
  t.match(await staff.words(`/console/users/${customer.user_id}`), /in grace .* Late in grace/);
});

t.test('the overview counts only the seats that can run, and the stopped ones apart', async (t) => {
  await database.sql("update authorizations set status = 'cancelled'");
  await clock.advance(WEEK);
  const [shop, timed] = [await openShop(admin), await openShop(admin, { duration_days: 1 })];
  await timed.sell();
  await clock.advance(2 * 86_400);
  const sales = [await shop.sell(), await shop.sell(), await shop.sell(), await shop.sell()];
  for (const { customer, authorization_id } of sales) await device(customer, authorization_id).acquire();
  await admin.patch(`/admin/authorizations/${sales[0].authorization_id}`, { status: 'refunded' });
  await admin.delete(`/admin/users/${sales[1].customer.user_id}`);
  t.match(await staff.words('/console/overview'), 'Seats in use 2 of 2, and 2 stopped');
  t.match(await staff.words('/console/authorizations'), 'A deleted user Darkroom Pro (Darkroom) no owner');
});
