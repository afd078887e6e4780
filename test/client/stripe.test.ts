import { join } from 'node:path';
import Stripe from 'stripe';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { newUser } from '../support/api.ts';
import { startCli } from '../support/cli.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';

const SECRET = 'whsec_for_tests';
const { url, admin } = await startServer(t, { workers: false });
const { product_id } = await openShop(admin);
const { token } = await newUser(admin, 'shop', 'admin', ['orders']);
const env = { PORT: '0', STRIPE_WEBHOOK_SECRET: SECRET, LEASEHOLD_URL: url, LEASEHOLD_TOKEN: token };
const [, port] = await startCli(t, [], env, { main: join(PACKAGE_ROOT, 'docs/examples/stripe.mjs') }).printed(
  /port (\d+)/,
);

async function send(type, created, object, secret = SECRET) {
  const payload = JSON.stringify({ object: 'event', type, created, data: { object } });
  const headers = { 'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret }) };
  return (await fetch(`http://127.0.0.1:${port}`, { method: 'POST', headers, body: payload })).status;
}

const customer_details = { email: 'buyer@example.com' };

t.test('a payment sells once, and a refund holds even when it comes first', async (t) => {
  const metadata = { product_id, quantity: '2' };
  const pay = (payment_intent, secret?) =>
    send(
      'checkout.session.completed',
      100,
      { payment_intent, payment_status: 'paid', metadata, customer_details },
      secret,
    );
  t.same([await pay('pi_1', 'whsec_forged'), await pay('pi_1'), await pay('pi_1')], [400, 204, 204]);
  t.match(await admin.get('/admin/orders/pi_1'), { ...customer_details, items: [{ codes: { length: 2 } }] });

  await send('charge.refunded', 200, { payment_intent: 'pi_2', refunded: true, metadata });
  await pay('pi_2');
  t.match(await admin.get('/admin/orders/pi_2'), { items: [{ status: 'refunded', codes: { length: 0 } }] });

  const dispute = (status, payment_intent = 'pi_1') => send('charge.dispute.closed', 300, { status, payment_intent });
  t.same([await dispute('won'), await dispute('lost', 'pi_other')], [204, 204]);
  t.has(await admin.get('/admin/orders/pi_1'), { refunded: false });
  await dispute('lost');
  t.has(await admin.get('/admin/orders/pi_1'), { refunded: true });
});

t.test('a subscription is renewed, falls behind and ends', async (t) => {
  async function after(created, status, current_period_start, metadata = { product_id, pool: 'yes' }) {
    const period = { current_period_start, current_period_end: current_period_start + 1000 };
    const items = { data: [{ id: 'si_1', price: { metadata }, quantity: 5, ...period }] };
    const answer = await send('customer.subscription.updated', created, { id: 'sub_1', status, items });
    const [item] = (await admin.get('/admin/orders/sub_1')).items;
    return [answer, item.status, item.seats, Date.parse(item.ends_at) / 1000];
  }
  t.same(await after(2, 'active', 4e9), [204, 'active', 5, 4e9 + 1000]);
  await send('checkout.session.completed', 1, { subscription: 'sub_1', customer_details });
  t.has(await admin.get('/admin/orders/sub_1'), customer_details);
  t.same(await after(3, 'past_due', 4e9 + 1000), [204, 'active', 5, 4e9 + 1000]);
  t.same(await after(4, 'active', 4e9 + 1000), [204, 'active', 5, 4e9 + 2000]);
  t.same(await after(5, 'active', 4e9, { product_id: 'mistyped' }), [500, 'active', 5, 4e9 + 2000]);
  t.same(await after(6, 'canceled', 4e9 + 1000), [204, 'cancelled', 5, 4e9 + 2000]);
});
