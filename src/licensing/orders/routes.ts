import Type from 'typebox';
import Value from 'typebox/value';
import { invalid, isRefusal } from '../../basics/refusals.ts';
import { operation } from '../../http/operation.ts';
import { Name } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { codeAsSeenBy } from '../codes/format.ts';
import { mailOrder } from './mails.ts';
import { findOrder, Order } from './orders.ts';
import { liftRefund, Refund, refundOrder } from './refunds.ts';
import { Statement, stateOrder } from './statement.ts';

const BAD_ID = invalid('order_id must have 1 to 255 characters, no control character, and no space at either end');

export const orderOperations = ({ wakeups, settings }: Services) => [
  operation({
    route: 'PUT /admin/orders/:order_id',
    summary: 'State what an order is now: sell, renew, upgrade, cancel or refund. The highest version wins',
    description:
      'State each item whole: a field that is left out takes its default. An item that is left out stays as it is. ' +
      'An order can have 100 items, and 10,000 codes and seats. With mail set up, new codes are mailed to `email`.',
    orScope: 'orders',
    body: Statement,
    answer: Order,
    refusals: ['product_not_found'],
    handlesRepeats: true,
    run: async (tx, _, { params: { order_id }, body }) =>
      Value.Check(Name, order_id) ? stateOrder(tx, { wakeups, settings }, order_id, body) : BAD_ID,
  }),
  operation({
    route: 'GET /admin/orders/:order_id',
    summary: 'Show an order, with its codes that are still good',
    orScope: ['orders', 'support'],
    answer: Order,
    refusals: ['order_not_found'],
    async run(tx, caller, { params }) {
      const order = await findOrder(tx, params.order_id);
      if (isRefusal(order)) return order;
      const asSeen = (code: string): string => codeAsSeenBy(caller, code);
      return { ...order, items: order.items.map((item) => ({ ...item, codes: item.codes.map(asSeen) })) };
    },
  }),
  operation({
    route: 'POST /admin/orders/:order_id/mail',
    summary: "Mail an order's codes to its buyer again",
    answer: Type.Object({ email: Type.String() }),
    refusals: ['order_not_found', 'mail_not_configured'],
    run: (tx, _, { params }) => mailOrder(tx, settings, params.order_id),
  }),
  operation({
    route: 'POST /admin/orders/:order_id/refund',
    summary: "Void an order's unused codes and mark its authorizations refunded",
    orScope: 'orders',
    answer: Refund,
    refusals: ['order_not_found'],
    run: (tx, _, { params }) => refundOrder(tx, wakeups, params.order_id),
  }),
  operation({
    route: 'DELETE /admin/orders/:order_id/refund',
    summary: 'Lift a refund, so that the order is again as its items say',
    answer: Order,
    refusals: ['order_not_found'],
    run: (tx, _, { params }) => liftRefund(tx, wakeups, params.order_id),
  }),
];
