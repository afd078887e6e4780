import type { Command } from 'commander';
import { hasCode } from '../../client/errors.ts';
import type { AnswerOf } from '../../client/routes.ts';
import { callsApi, type Invocation, wholeNumber } from '../api-command.ts';
import { record, table } from '../output.ts';
import { addCall } from '../route-command.ts';

type Order = AnswerOf<'GET /admin/orders/:order_id'>;

function format({ items, ...order }: Order): string {
  const columns = [
    'item_id',
    'product_id',
    'quantity',
    'seats',
    'status',
    'ends_at',
    'updates_until',
    'codes',
  ] as const;
  return `${record(order)}\n\n${table(items, columns)}`;
}

/** What is not given stays as it is, and the version is the order's next. */
async function setItem({ api, argument: order_id, options }: Invocation): Promise<Order> {
  const params = { order_id };
  const order = await api.call('GET /admin/orders/:order_id', { params }).catch((error) => {
    if (!hasCode(error, 'order_not_found')) throw error;
  });
  const items = order?.items ?? [];
  if (options.item === undefined && items.length > 1)
    throw new Error('The order has several items. Name one with --item.');
  const item_id = options.item ?? items[0]?.item_id ?? 'default';
  const stored = items.find((item) => item.item_id === item_id);
  const product_id = options.product ?? stored?.product_id;
  if (product_id === undefined) throw new Error('A new item needs --product.');
  const {
    quantity = stored?.quantity,
    status = stored?.status,
    seats = stored?.seats,
    ends = stored?.ends_at,
  } = options;
  const updates_until = options.updatesUntil === 'always' ? null : (options.updatesUntil ?? stored?.updates_until);
  const item = { item_id, product_id, quantity, status, seats, ends_at: ends || null, updates_until };
  const body = {
    version: (order?.version ?? 0) + 1,
    email: options.email === '' ? null : options.email,
    items: [item],
  };
  return api.call('PUT /admin/orders/:order_id', { params, body });
}

export function addOrderCommands(order: Command): void {
  callsApi(
    order
      .command('set <order-id>')
      .summary('sell, renew, upgrade or cancel one item')
      .description(
        "Sell, renew, upgrade or cancel one item. What is not given stays as it is. It takes the order's version plus one, " +
          'so if your shop counts versions one by one, make the change there.',
      )
      .option('--item <item-id>', 'needed where the order has several')
      .option('--product <product>')
      .option('--quantity <count>', 'how many licences', wholeNumber)
      .option('--seats <count>', 'makes the item a pool', wholeNumber)
      .option('--status <status>', 'active, disabled, cancelled or refunded')
      .option('--ends <time>', 'a day or an RFC 3339 time; "" for the product\'s own days')
      .option('--updates-until <time>', 'the latest build that it covers, or always')
      .option('--email <address>', `the buyer's; "" erases it`),
    setItem,
    format,
  );
  callsApi(
    order.command('show <order-id>').description('show its items, and their codes that are still good'),
    ({ api, argument: order_id }) => api.call('GET /admin/orders/:order_id', { params: { order_id } }),
    format,
  );
  addCall(order, 'mail <order-id>', 'mail its codes to the buyer again', 'POST /admin/orders/:order_id/mail');
  addCall(
    order,
    'refund <order-id>',
    'void its codes and end its authorizations',
    'POST /admin/orders/:order_id/refund',
  );
  callsApi(
    order.command('restore <order-id>').description('lift a refund'),
    ({ api, argument: order_id }) => api.call('DELETE /admin/orders/:order_id/refund', { params: { order_id } }),
    format,
  );
}
