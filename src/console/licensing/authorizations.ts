import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Authorization } from '../../licensing/authorizations/authorizations.ts';
import { STORED_STATUSES } from '../../licensing/authorizations/entitlements.ts';
import type { Timeline } from '../../licensing/timeline/timeline.ts';
import { auditLink } from '../audit/audit.ts';
import type { QueryOf } from '../shell/calls.ts';
import { choicesOf } from '../shell/controls.ts';
import { filters } from '../shell/forms.ts';
import { readApplications, readProducts, userLink } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, facts, link, live, pager, panel, path, table } from '../shell/parts.ts';
import { recordPages } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day, endDay } from '../shell/times.ts';
import { changeActions, changeButtons } from './authorization-changes.ts';
import { devicesPanel, lockOutActions, mayHelp, refusalsPanel, writeOffDialog } from './lock-outs.ts';
import { seatBadge, seatNotice, standingBadge } from './situation.ts';
import { chart } from './timeline-chart.ts';
import { eventList } from './timeline-text.ts';

const LIST = { label: 'Authorizations', path: '/console/authorizations' };
const HOLDS_ON_A_PAGE = 10;
const NEEDS_AN_ADMIN = html`<p class="notice warn">This account is not a customer’s, so a change needs an admin.</p>`;

export const orderLink = (id: string | null): Content => id && link(path`/console/orders/${id}`, id);

const customerOf = ({ user_name, pool_id }: Authorization): string =>
  pool_id ? 'A pool’s seat' : (user_name ?? 'A deleted user');

function seatOf(row: Authorization): Content {
  return (
    seatBadge(row) ?? (row.auth_type !== 'account' && row.status === 'active' && !isOwnerless(row) ? 'Free' : null)
  );
}

const isOwnerless = ({ user_id, pool_id }: Authorization): boolean => user_id === null && pool_id === null;
const statusOf = (row: Authorization): Html =>
  row.status === 'active' && isOwnerless(row) ? badge('no owner') : standingBadge(row);

export async function authorizationTable(
  page: Page,
  query: QueryOf<'GET /admin/authorizations'>,
  whenEmpty: Html,
): Promise<Html> {
  const products = await readProducts(page);
  return table(
    await page.list('GET /admin/authorizations', { query }),
    {
      Customer: (row) => link(path`/console/authorizations/${row.authorization_id}`, customerOf(row)),
      Product: (row) => products.nameOf(row.product_id),
      Status: statusOf,
      Seat: seatOf,
      Order: (row) => orderLink(row.order_id),
      Ends: endDay,
    },
    whenEmpty,
  );
}

async function showAll(page: Page): Promise<Screen> {
  const query: QueryOf<'GET /admin/authorizations'> = {
    product_id: page.query('product_id'),
    status: page.query('status'),
  };
  const whenEmpty =
    query.product_id || query.status
      ? empty('Nothing matches', 'Clear the filters to see every authorization.')
      : empty('No authorizations yet', html`One appears when a customer redeems a ${link('/console/codes', 'code')}.`);
  return {
    title: 'Authorizations',
    lead: 'What customers have redeemed. Open one to see who held its seat, and when.',
    body: [
      filters<'GET /admin/authorizations'>(page, [
        { name: 'product_id', label: 'Product', choices: [['', 'Any'], ...(await readProducts(page)).choices] },
        { name: 'status', label: 'Status', choices: [['', 'Any'], ...choicesOf([...STORED_STATUSES, 'expired'])] },
      ]),
      await authorizationTable(page, query, whenEmpty),
    ],
  };
}

async function poolLink(page: Page, id: string): Promise<Content> {
  const pool = await page.call('GET /admin/pools/:id', { params: { id } });
  return isRefusal(pool) ? 'A deleted pool' : link(path`/console/pools/${id}`, pool.name);
}

function timelinePanel(page: Page, timeline: Timeline): Html {
  const isBlank = timeline.holds.length + timeline.events.length === 0;
  const body = isBlank
    ? empty('Nobody has taken this seat yet', 'Each run of the program will show here.')
    : [chart(timeline), eventList(timeline), pager(page.paging(timeline.next_cursor))];
  return panel('Timeline', body);
}

async function seatPanels(page: Page, { pool_id }: Authorization, helps: boolean): Promise<Content> {
  const params = page.id();
  const query = { limit: HOLDS_ON_A_PAGE, cursor: page.query('cursor') };
  const timeline = timelinePanel(page, await page.read('GET /admin/authorizations/:id/timeline', { params, query }));
  if (query.cursor) return timeline;
  const seat = await page.read('GET /admin/authorizations/:id/seat', { params });
  return [
    seatNotice(seat),
    !pool_id && (await devicesPanel(page, seat, helps)),
    await refusalsPanel(page, 'authorizations'),
    timeline,
  ];
}

async function showOne(page: Page): Promise<Screen> {
  const params = page.id();
  const authorization = await page.read('GET /admin/authorizations/:id', { params });
  const [products, applications] = [await readProducts(page), await readApplications(page)];
  const { user_name, product_id, expires_at, pool_id } = authorization;
  const hasSeat = authorization.auth_type !== 'account';
  const helps = await mayHelp(page, authorization);
  const details = facts({
    [pool_id ? 'Last taken by' : 'Customer']: userLink(authorization.user_id, user_name),
    Product: products.linkTo(product_id),
    Application: applications.linkTo(authorization.application_id),
    'In grace until': authorization.grace_until !== null && day(authorization.grace_until),
    'Updates until': authorization.updates_until !== null && day(authorization.updates_until),
    Order: orderLink(authorization.order_id),
    Term: html`${day(authorization.starts_at)} ${expires_at ? html`to ${day(expires_at)}` : 'onwards'}`,
    Pool: pool_id !== null && (await poolLink(page, pool_id)),
    'Authorization id': code(authorization.authorization_id),
  });
  return {
    title: customerOf(authorization),
    lead: products.nameOf(product_id),
    parent: LIST,
    badge: [statusOf(authorization), authorization.trial && badge('trial')],
    // A pool's seats are changed together, on the pool's page.
    tools: [
      helps && writeOffDialog(page, authorization),
      !pool_id && (await changeButtons(page, authorization)),
      auditLink(page, params.id),
    ],
    body: live('seat', [
      !helps && NEEDS_AN_ADMIN,
      hasSeat && (await seatPanels(page, authorization, helps)),
      panel('Details', details),
    ]),
  };
}

export const authorizations: Section = recordPages({
  list: LIST,
  group: 'Licensing',
  showAll,
  showOne,
  actions: { ...changeActions, ...lockOutActions },
  supportActions: Object.keys(lockOutActions),
});
