import t from 'tap';
import { customerWithSeat, holding } from './world.ts';

t.test('each computer finds the best licence that it can use', async (t) => {
  const { world, customer, laptop, desktop } = await customerWithSeat(t, { features: ['raw', 'hdr'] });
  const { admin, shop } = world;
  const pro = world.license.authorization_id;
  const standard = { application_id: shop.application_id, name: 'Standard', auth_type: 'device', duration_days: 0 };
  const { product_id } = await admin.post('/admin/products', { ...standard, features: ['raw'] });
  const { codes } = await admin.post('/admin/codes', { product_id, count: 1 });
  const { authorization_id: second } = await customer.post('/authorizations/activate', { code: codes[0] });
  const found = async ({ client }, filter?) => (await client.findLicense(filter))?.authorization_id;

  t.equal(await found(laptop), pro, 'a lesser purchase displaces nothing');
  t.equal(await found(laptop, { productId: product_id }), second);
  t.equal(await found(laptop, { productId: 'prod_other' }), undefined);
  const { seat } = await holding(laptop);
  t.same([await found(laptop), await found(desktop)], [pro, second]);
  await seat.close();
  t.same([await found(laptop), await found(desktop)], [pro, second], 'the first is still bound to the laptop');
  t.equal(await found(desktop, { productId: shop.product_id }), pro, 'and can be taken over');
});
