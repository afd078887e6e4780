/** One box for what a customer quotes: a name, an order, a code, a pool or an id. */

import { isRefusal } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { STAFF_ROLES } from '../../identity/roles.ts';
import { foldName } from '../../identity/users.ts';
import { userTable } from '../identity/users.ts';
import { authorizationTable, orderLink } from '../licensing/authorizations.ts';
import { codeTable } from '../licensing/codes.ts';
import type { QueryOf } from '../shell/calls.ts';
import { PAGE_SIZE, type Page } from '../shell/page.ts';
import { empty, link, panel, path, table } from '../shell/parts.ts';
import { Redirect, type Screen, type Section } from '../shell/section.ts';

const ADVICE =
  'Try the start of a user’s name, part of a pool’s, or the whole of an order number, a code, a buyer’s address or an id.';
const FOUND_BY_ID = ['authorizations', 'users', 'products', 'pools', 'applications', 'subscriptions'] as const;

async function hasCodes(page: Page, filter: QueryOf<'GET /admin/codes'>): Promise<boolean> {
  const found = await page.call('GET /admin/codes', { query: { ...filter, limit: 1 } });
  return !isRefusal(found) && found.codes.length > 0;
}

async function orderPanels(page: Page, orders: readonly string[]): Promise<Html[]> {
  const panels: Html[] = [];
  for (const order_id of orders)
    panels.push(
      panel(html`Order ${orderLink(order_id)}`, await codeTable(page, { order_id }, empty('It has no codes'))),
    );
  return panels;
}

async function show(page: Page): Promise<Screen | Redirect> {
  const text = page.query('q');
  if (!text) return { title: 'Search', body: empty('What are you looking for?', ADVICE) };
  for (const list of /^[a-z]+_[0-9a-f]+$/.test(text) ? FOUND_BY_ID : []) {
    const found = await page.call(`GET /admin/${list}/:id`, { params: { id: text } });
    if (!isRefusal(found)) return new Redirect(path`/console/${list}/${text}`);
  }

  const users = await page.read('GET /console/users', { query: { start: text } });
  const only = users.find(({ name }) => users.length === 1 || foldName(name) === foldName(text));
  const lead = users.length === PAGE_SIZE && `The first ${PAGE_SIZE}. Type more of the name to narrow them down.`;
  const none = empty('None');
  const { orders, pools } = await page.read('GET /console/orders-and-pools', { query: { text } });
  const results = [
    users.length > 0 && panel('Users', userTable({ rows: users }), { lead }),
    only && panel(`Authorizations of ${only.name}`, await authorizationTable(page, { user_id: only.user_id }, none)),
    (await hasCodes(page, { code: text })) && panel('Code', await codeTable(page, { code: text }, none)),
    (await hasCodes(page, { email: text })) &&
      panel('Bought with this address', await codeTable(page, { email: text }, none)),
    ...(await orderPanels(page, orders)),
    pools.length > 0 &&
      panel(
        'Pools',
        table({ rows: pools }, { Name: (row) => link(path`/console/pools/${row.pool_id}`, row.name) }, none),
      ),
  ];
  return {
    title: 'Search',
    lead: html`for <strong>${text}</strong>`,
    body: results.some(Boolean) ? results : empty('Nothing found', ADVICE),
  };
}

export const search: Section = {
  roles: STAFF_ROLES,
  routes: [{ path: '/console/search', show }],
};
