import { isRefusal } from '../../basics/refusals.ts';
import type { Html } from '../../http/pages/html.ts';
import { button, dialog } from '../shell/forms.ts';
import { readProducts } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { badge, count, empty, link, panel, path, plural, table } from '../shell/parts.ts';
import type { Action } from '../shell/section.ts';
import { day } from '../shell/times.ts';

function refundButton(page: Page, subject: string, refunded: boolean): Html {
  if (refunded) return button(page, { action: 'lift', subject, label: 'Lift the refund' });
  return dialog(page, {
    action: 'refund',
    subject,
    label: 'Refund order',
    title: `Refund order ${subject}?`,
    text: 'Its codes and licences stop working, whatever your shop says later. No money is moved.',
    tone: 'danger',
  });
}

/** What the shop has said of an order, if there is one. */
export async function orderPanel(page: Page, order_id: string): Promise<Html | undefined> {
  const order = await page.call('GET /admin/orders/:order_id', { params: { order_id } });
  if (isRefusal(order)) return undefined;
  const products = await readProducts(page);
  const items = table(
    { rows: order.items },
    {
      Item: (item) => item.item_id,
      Product: (item) => products.linkTo(item.product_id),
      Quantity: ({ quantity, seats, pool_id }) => {
        if (seats === null) return count(quantity);
        return pool_id ? link(path`/console/pools/${pool_id}`, plural(seats, 'seat')) : plural(seats, 'seat');
      },
      Status: (item) => badge(order.refunded ? 'refunded' : item.status),
      Ends: (item) => (item.ends_at ? day(item.ends_at) : 'As the product says'),
    },
    empty('No items yet'),
  );
  return panel(`Order ${order_id}`, items, { lead: order.email, tools: refundButton(page, order_id, order.refunded) });
}

const paramsOf = (page: Page): { order_id: string } => ({ order_id: page.visit.field('subject') });

export const orderActions: Record<string, Action> = {
  refund: {
    done: 'The order is refunded.',
    run: (page) => page.call('POST /admin/orders/:order_id/refund', { params: paramsOf(page) }),
  },
  lift: {
    done: 'The refund is lifted.',
    run: (page) => page.call('DELETE /admin/orders/:order_id/refund', { params: paramsOf(page) }),
  },
};
