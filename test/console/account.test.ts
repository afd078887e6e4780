import t from 'tap';
import { MAX_WRONG_GUESSES } from '../../src/identity/guesses.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser, PASSWORD } from '../support/form-browser.ts';
import { device, openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const { admin, database } = server;
await database.stopClock();
const shop = await openShop(admin);
const { customer, authorization_id } = await shop.sell();
const buyer = await consoleAs(server, customer);
const redeem = (code) => buyer.act('/account', 'redeem', { code });

t.test("any application's code is redeemed, once", async (t) => {
  const code = await (await openShop(admin, { name: 'Kiln Cloud', auth_type: 'account' })).issueCode();
  t.match(wordsOf(await redeem(` ${code.toLowerCase()} `)), /The code is redeemed.*Kiln Cloud.*Darkroom Pro/);
  const seatCode = await shop.issueCode();
  const statuses = (await Promise.all([redeem(seatCode), redeem(seatCode)])).map(({ status }) => status);
  t.same(statuses.sort(), [200, 409]);
  t.match(await redeem(seatCode), { status: 409, text: /You have redeemed this code already/ });
});

t.test("a disabled application's code is not used up", async (t) => {
  const closed = await openShop(admin);
  const code = await closed.issueCode();
  await admin.patch(`/admin/applications/${closed.application_id}`, { disabled: true });
  t.match(await redeem(code), { status: 404 });
  t.match((await admin.get(`/admin/codes?code=${code}`)).codes, [{ status: 'unused' }]);
});

t.test('wrong and repeated codes count as guesses', async (t) => {
  const [used, fresh] = [(await shop.sell()).code, await shop.issueCode()];
  await database.sql('update failed_guesses set failures = $1', [MAX_WRONG_GUESSES - 2]);
  t.match(await redeem('WRONG'), { status: 404, text: /not known/ });
  t.match(await redeem(used), { status: 409 });
  for (const code of [fresh, used]) t.match(await redeem(code), { status: 429, text: /Try again in 15 min/ });
  await database.sql('delete from failed_guesses');
});

t.test("unbinding stops the running device, and cannot reach another customer's", async (t) => {
  const laptop = device(customer, authorization_id);
  const lease = await laptop.acquire({ device_name: 'Laptop' });
  const other = await shop.sell();
  const { binding_id } = await device(other.customer, other.authorization_id).bind('Theirs');
  t.match(await buyer.words('/account'), /^(?!.*Theirs).*Laptop in use/);
  t.match(await buyer.act('/account', 'unbind', { subject: `${shop.application_id} ${binding_id}`, shown: '' }), {
    status: 404,
  });
  await buyer.act('/account', 'unbind');
  t.match(await laptop.tryHeartbeat(lease), { error: 'lease_revoked' });
});

t.test("a customer ends their own sign-ins, and nobody else's", async (t) => {
  const elsewhere = formBrowser(server.url);
  await (await elsewhere.open('/account')).submit({ name: customer.name, password: PASSWORD });
  const stranger = await consoleAs(server, { role: 'customer' });
  const [{ sign_in_id }] = (await admin.get(`/admin/sign-ins?user_id=${stranger.user.user_id}`)).sign_ins;
  t.match(await buyer.act('/account', 'end', { subject: sign_in_id, shown: '' }), { status: 404 });
  t.match(wordsOf(await buyer.act('/account', 'end')), 'That sign-in has ended.');
  t.equal((await elsewhere.open('/account')).url.pathname, '/sign-in');
  t.equal((await stranger.open('/account')).url.pathname, '/account');
});
