import t from 'tap';
import { consoleAs } from '../support/console.ts';
import { licensedPair } from '../support/licensing.ts';
import { recovered } from '../support/recovery.ts';

t.test('the account page explains a recovery for as long as it holds back a live licence or pool', async (t) => {
  const { server, admin, clock, shop, customer, authorization_id } = await licensedPair(t);
  await admin.post('/admin/pools', {
    product_id: shop.product_id,
    name: 'Studio',
    seats: 2,
    member_ids: [customer.user_id],
  });
  const again = await recovered(t, server);
  const buyer = await consoleAs(again, customer);
  const notices = async () => (await buyer.words('/account')).split('database was recovered').length - 1;

  t.equal(await notices(), 2);
  await again.admin.patch(`/admin/authorizations/${authorization_id}`, { status: 'refunded' });
  t.equal(await notices(), 1);
  await clock.advanceTo(again.held_until);
  t.equal(await notices(), 0);
  t.match(await buyer.words('/account'), 'Studio active 2 of 2');
});
