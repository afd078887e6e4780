import { type Content, type Html, html } from '../../http/pages/html.ts';
import { STAFF_ROLES } from '../../identity/roles.ts';
import type { Order } from '../../licensing/orders/orders.ts';
import { auditLink } from '../audit/audit.ts';
import { button, dialog } from '../shell/forms.ts';
import { readProducts } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { badge, count, empty, link, panel, path, plural, table } from '../shell/parts.ts';
import type { Action, Screen, Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';
import { authorizationTable } from './authorizations.ts';
import { CODES, codeTable, replaceCode } from './codes.ts';

type Item = Order['items'][number];

function statusOf({ now }: Page, order: Order, { status, ends_at }: Item): string {
  if (order.refunded) return 'refunded';
  return status === 'active' && ends_at && Date.parse(ends_at) <= now ? 'ended' : status;
}

function mailButton(page: Page, { email, items }: Order): Content {
  const canMail = page.site.services.settings.mail && email && items.some(({ codes }) => codes.length > 0);
  return canMail && button(page, { action: 'mail', label: 'Mail the codes again' });
}

function refundButton(page: Page, { order_id, refunded, items }: Order): Content {
  if (refunded) return button(page, { action: 'lift', label: 'Lift the refund' });
  if (items.length > 0 && items.every(({ status }) => status === 'refunded')) return undefined;
  return dialog(page, {
    action: 'refund',
    label: 'Refund order',
    title: `Refund order ${order_id}?`,
    text: 'Its codes and licences stop working, whatever your shop says later. No money is moved.',
    tone: 'danger',
  });
}

async function itemTable(page: Page, order: Order): Promise<Html> {
  const products = await readProducts(page);
  return table(
    { rows: order.items },
    {
      Product: (item) => products.linkTo(item.product_id),
      Quantity: ({ quantity, seats, pool_id }) => {
        if (seats === null) return count(quantity);
        return pool_id ? link(path`/console/pools/${pool_id}`, plural(seats, 'seat')) : plural(seats, 'seat');
      },
      Status: (item) => badge(statusOf(page, order, item)),
      Ends: (item) => (item.ends_at ? day(item.ends_at) : 'As the product says'),
      Updates: (item) => (item.updates_until ? html`Until ${day(item.updates_until)}` : 'All'),
      Item: (item) => item.item_id,
    },
    empty('No items yet'),
  );
}

const paramsOf = (page: Page): { order_id: string } => ({ order_id: page.id().id });

async function show(page: Page): Promise<Screen> {
  const order = await page.read('GET /admin/orders/:order_id', { params: paramsOf(page) });
  const { order_id, email, items } = order;
  const statuses = order.refunded ? ['refunded'] : [...new Set(items.map((item) => statusOf(page, order, item)))];
  return {
    title: `Order ${order_id}`,
    parent: CODES,
    badge: statuses.map((status) => badge(status)),
    lead: email ? html`Bought by <strong>${email}</strong>` : 'No buyer’s address is on record.',
    tools: [mailButton(page, order), refundButton(page, order), auditLink(page, order_id)],
    body: [
      panel('Items', await itemTable(page, order)),
      panel('Licences', await authorizationTable(page, { order_id }, empty('None', 'No code has been redeemed.'))),
      panel('Codes', await codeTable(page, { order_id }, empty('None'), 'codes')),
    ],
  };
}

const actions: Record<string, Action> = {
  refund: {
    done: 'The order is refunded.',
    run: (page) => page.call('POST /admin/orders/:order_id/refund', { params: paramsOf(page) }),
  },
  lift: {
    done: 'The refund is lifted.',
    run: (page) => page.call('DELETE /admin/orders/:order_id/refund', { params: paramsOf(page) }),
  },
  mail: {
    done: 'The codes that are still good are on their way.',
    run: (page) => page.call('POST /admin/orders/:order_id/mail', { params: paramsOf(page) }),
  },
  replace: replaceCode,
};

export const orders: Section = {
  roles: STAFF_ROLES,
  supportActions: [],
  routes: [{ path: '/console/orders/:id', show, actions }],
};
