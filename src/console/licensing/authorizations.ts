import { isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, href, html } from '../../http/pages/html.ts';
import type { Authorization } from '../../licensing/authorizations/authorizations.ts';
import { STORED_STATUSES } from '../../licensing/authorizations/entitlements.ts';
import type { Timeline } from '../../licensing/timeline/timeline.ts';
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
import { seatBadge, seatNotice } from './situation.ts';
import { chart } from './timeline-chart.ts';
import { deviceName, eventList } from './timeline-text.ts';

const LIST = { label: 'Authorizations', path: '/console/authorizations' };
const HOLDS_ON_A_PAGE = 10;

export const orderLink = (id: string | null): Content => id && link(href('/console/codes', { order_id: id }), id);

const customerOf = ({ user_name, pool_id }: Authorization): string =>
  pool_id ? 'A pool’s seat' : (user_name ?? 'A deleted user');

function seatOf(row: Authorization): Content {
  return (
    seatBadge(row) ?? (row.auth_type !== 'account' && row.status === 'active' && !isOwnerless(row) ? 'Free' : null)
  );
}

const isOwnerless = ({ user_id, pool_id }: Authorization): boolean => user_id === null && pool_id === null;
const statusOf = (row: Authorization): Html =>
  badge(row.status === 'active' && isOwnerless(row) ? 'no owner' : row.status);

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
      Order: (row) => row.order_id,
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

async function timelinePanel(page: Page, timeline: Timeline): Promise<Content> {
  const isBlank = timeline.holds.length + timeline.events.length === 0;
  const body = isBlank
    ? empty('Nobody has taken this seat yet', 'Each run of the program will show here.')
    : [chart(timeline), eventList(timeline), pager(page.paging(timeline.next_cursor))];
  return [
    !page.query('cursor') && seatNotice(await page.read('GET /admin/authorizations/:id/seat', { params: page.id() })),
    panel('Timeline', body),
  ];
}

async function showOne(page: Page): Promise<Screen> {
  const params = page.id();
  const authorization = await page.read('GET /admin/authorizations/:id', { params });
  const timeline = await page.read('GET /admin/authorizations/:id/timeline', {
    params,
    query: { limit: HOLDS_ON_A_PAGE, cursor: page.query('cursor') },
  });
  const [products, applications] = [await readProducts(page), await readApplications(page)];
  const { user_name, product_id, max_devices, expires_at, pool_id } = authorization;
  const hasSeat = authorization.auth_type !== 'account';
  const bound = timeline.devices.filter((each) => each.bound).map(({ device }) => deviceName(timeline, device));
  const details = facts({
    [pool_id ? 'Last taken by' : 'Customer']: userLink(authorization.user_id, user_name),
    Product: products.linkTo(product_id),
    Application: applications.linkTo(authorization.application_id),
    'In grace until': authorization.grace_until !== null && day(authorization.grace_until),
    'Updates until': authorization.updates_until !== null && day(authorization.updates_until),
    Order: orderLink(authorization.order_id),
    Term: html`${day(authorization.starts_at)} ${expires_at ? html`to ${day(expires_at)}` : 'onwards'}`,
    [`Bound devices (${bound.length} of ${max_devices})`]: hasSeat && !pool_id && (bound.join(', ') || null),
    Pool: pool_id !== null && (await poolLink(page, pool_id)),
    'Authorization id': code(authorization.authorization_id),
  });
  return {
    title: customerOf(authorization),
    lead: products.nameOf(product_id),
    parent: LIST,
    badge: [
      statusOf(authorization),
      authorization.trial && badge('trial'),
      authorization.in_grace && badge('in grace', 'warn'),
    ],
    // A pool's seats are changed together, on the pool's page.
    tools: !pool_id && (await changeButtons(page, authorization)),
    body: live('seat', [hasSeat && (await timelinePanel(page, timeline)), panel('Details', details)]),
  };
}

export const authorizations: Section = recordPages({
  list: LIST,
  group: 'Licensing',
  showAll,
  showOne,
  actions: changeActions,
});
