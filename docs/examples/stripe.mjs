// A Stripe webhook that keeps Leasehold's orders as Stripe has them. Events may come twice, late or in any order.
// Usage: STRIPE_WEBHOOK_SECRET=… LEASEHOLD_URL=… LEASEHOLD_TOKEN=… PORT=8080 node stripe.mjs
//
// Put Leasehold's `product_id` in the metadata of each recurring price, with `pool: yes` if its quantity is a team's seats.
// For a single payment, put it and any `quantity` in both `metadata` and `payment_intent_data.metadata` of the Checkout Session.
// Have Stripe send the events `checkout.session.*`, `customer.subscription.*`, `charge.refunded` and `charge.dispute.closed`.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Api } from 'leasehold/client'; // Outside the checkout: 'leasehold-client'
import Stripe from 'stripe';

const { STRIPE_WEBHOOK_SECRET, LEASEHOLD_URL: url, LEASEHOLD_TOKEN: token, PORT = 8080 } = process.env;
const api = new Api({ url, token });

const SUBSCRIPTION_STATUSES = {
  trialing: 'active',
  active: 'active',
  past_due: 'active',
  paused: 'disabled',
  unpaid: 'disabled',
  canceled: 'cancelled',
};

function purchase({ product_id, quantity = 1 }, status) {
  return product_id ? [{ item_id: 'purchase', product_id, quantity: Number(quantity), status }] : [];
}

function subscriptionItem({ id, price, quantity, current_period_start, current_period_end }, status) {
  const { product_id, pool } = price.metadata;
  if (!product_id) return [];
  // A period that is not paid for is left to the product's days of grace.
  const ends_at = new Date(1000 * (status === 'past_due' ? current_period_start : current_period_end)).toISOString();
  const amount = pool ? { seats: quantity } : { quantity };
  return { item_id: id, product_id, ...amount, status: SUBSCRIPTION_STATUSES[status], ends_at };
}

/** What the event says of an order, or undefined. */
function orderOf({ type, data: { object } }) {
  if (type === 'checkout.session.completed' || type === 'checkout.session.async_payment_succeeded') {
    const email = object.customer_details?.email ?? undefined;
    if (object.subscription) return { order_id: object.subscription, email, items: [] };
    const items = purchase(object.metadata, 'active');
    if (object.payment_status === 'unpaid' || items.length === 0) return undefined;
    return { order_id: object.payment_intent ?? object.id, email, items };
  }
  if (type === 'charge.refunded' && object.refunded && object.metadata.product_id) {
    return { order_id: object.payment_intent, items: purchase(object.metadata, 'refunded') };
  }
  if (type.startsWith('customer.subscription.') && object.status in SUBSCRIPTION_STATUSES) {
    return { order_id: object.id, items: object.items.data.flatMap((item) => subscriptionItem(item, object.status)) };
  }
}

/** A lost dispute of a single payment is a refund. It has none of the payment's metadata, so the whole order goes. */
async function closeDispute({ status, payment_intent: order_id }) {
  if (status !== 'lost' || !order_id) return 204;
  await api.call('POST /admin/orders/:order_id/refund', { params: { order_id } }).catch((error) => {
    if (error.code !== 'order_not_found') throw error;
  });
  return 204;
}

async function handle(request) {
  let event;
  try {
    event = Stripe.webhooks.constructEvent(
      await buffer(request),
      request.headers['stripe-signature'],
      STRIPE_WEBHOOK_SECRET,
    );
  } catch {
    return 400;
  }
  if (event.type === 'charge.dispute.closed') return closeDispute(event.data.object);
  const { order_id, ...order } = orderOf(event) ?? {};
  if (!order_id) return 204;
  // The answer has each item's `codes`, if you send them to the buyer yourself.
  await api.call('PUT /admin/orders/:order_id', {
    params: { order_id },
    body: { version: event.created * 1000, ...order },
  });
  return 204;
}

const server = createServer(async (request, response) => {
  // Stripe sends an event again after any answer but 2xx.
  const status = await handle(request).catch((error) => console.error(error.message) ?? 500);
  response.writeHead(status).end();
});
server.listen(PORT, '127.0.0.1', () => console.log(`Listening on port ${server.address().port}`));
