import t from 'tap';
import { recover } from '../../src/recovery/recover.ts';
import { consoleAs } from '../support/console.ts';
import { licensedPair } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

t.test('the account page explains a recovery for as long as it holds back a live licence or pool', async (t) => {
  const { server, admin, database, clock, shop, customer, authorization_id } = await licensedPair(t);
  await admin.post('/admin/pools', {
    product_id: shop.product_id,
    name: 'Studio',
    seats: 2,
    member_ids: [customer.user_id],
  });
  await server.stop();
  const { heldUntil } = await until(() => recover(database.url, 600).catch(() => false));
  const again = await startServer(t, { database });
  const buyer = await consoleAs(again, customer);
  const notices = async () => (await buyer.words('/account')).split('restored from a backup').length - 1;

  t.equal(await notices(), 2);
  await again.admin.patch(`/admin/authorizations/${authorization_id}`, { status: 'refunded' });
  t.equal(await notices(), 1);
  await clock.advanceTo(heldUntil);
  t.equal(await notices(), 0);
  t.match(await buyer.words('/account'), 'Studio active 2 of 2');
});
