import type { Html } from '../../http/pages/html.ts';
import type { Pool } from '../../licensing/pools/pools.ts';
import { auditLink } from '../audit/audit.ts';
import type { ControlOf } from '../shell/controls.ts';
import { dialog } from '../shell/forms.ts';
import { readProducts } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { code, count, empty, facts, link, live, panel, path, table } from '../shell/parts.ts';
import {
  createAction,
  createDialog,
  DAYS,
  dangerDialog,
  deleteAction,
  editAction,
  extendAction,
  recordPages,
} from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { duration, endDay } from '../shell/times.ts';
import { refusalsPanel } from './lock-outs.ts';
import { memberActions, membersPanel, seatTable } from './pool-members.ts';
import { peakPanel } from './pool-peaks.ts';
import { poolUse, standingBadge } from './situation.ts';
import { invitationsPanel, keysPanel } from './team.ts';

const LIST = { label: 'Pools', path: '/console/pools' };

const fields = (pool?: Pool) =>
  [
    { name: 'name', label: 'Name', value: pool?.name },
    { name: 'seats', label: 'Seats', type: 'number', value: pool?.seats, hint: 'How many copies may run at once.' },
  ] satisfies ControlOf<'POST /admin/pools' | 'PATCH /admin/pools/:id'>[];

const PRODUCT = { name: 'product_id', label: 'Product' } as const;

/** Every pool, or those of one member. */
export async function poolTable(page: Page, user_id: string | undefined, whenEmpty: Html): Promise<Html> {
  const products = await readProducts(page);
  return table(
    await page.list('GET /admin/pools', { query: { user_id }, cursorName: user_id && 'pools' }),
    {
      Name: (row) => link(path`/console/pools/${row.pool_id}`, row.name),
      Status: standingBadge,
      Product: (row) => products.linkTo(row.product_id),
      'Seats in use': poolUse,
      Members: (row) => count(row.members),
      Ends: endDay,
    },
    whenEmpty,
  );
}

async function showAll(page: Page): Promise<Screen> {
  const products = await readProducts(page);
  return {
    title: 'Pools',
    lead: 'Seats that the members of a team share, on any devices.',
    tools:
      products.choices.length > 0 &&
      createDialog(page, 'pool', [{ ...PRODUCT, choices: products.choices }, ...fields()]),
    body: await poolTable(page, undefined, empty('No pools yet', 'A pool is a number of seats of one product.')),
  };
}

async function showOne(page: Page): Promise<Screen> {
  const pool = await page.read('GET /admin/pools/:id', { params: page.id() });
  const { name, expires_at, features, max_borrow_seconds } = pool;
  const [products, seats, members] = await Promise.all([readProducts(page), seatTable(page), membersPanel(page)]);
  const whenDeleted = 'Running copies stop, and one that is offline runs until its lease ends. This cannot be undone.';
  return {
    title: name,
    parent: LIST,
    badge: standingBadge(pool),
    tools: [
      dialog(page, {
        action: 'edit',
        label: 'Resize or rename',
        text: 'Free seats are removed first. Whoever holds a removed seat is stopped.',
        submit: 'Save',
        fields: fields(pool),
      }),
      expires_at &&
        dialog(page, {
          action: 'extend',
          label: 'Extend',
          title: `Extend ${name}`,
          fields: [{ ...DAYS, hint: 'From its end or, if that has passed, from now.' }],
        }),
      dangerDialog(page, 'Delete', name, whenDeleted),
      auditLink(page, pool.pool_id),
    ],
    body: [
      live('pool', [
        panel(
          'Details',
          facts({
            'Seats in use': poolUse(pool),
            Product: products.linkTo(pool.product_id),
            Features: features.join(', ') || null,
            Borrowing: max_borrow_seconds > 0 ? `Up to ${duration(max_borrow_seconds * 1000)}` : 'Not allowed',
            Ends: endDay(pool),
            'Pool id': code(pool.pool_id),
          }),
        ),
        await peakPanel(page, pool),
        panel('Seats', seats),
        await refusalsPanel(page, 'pools'),
      ]),
      members,
      page.offers('invite') && [await invitationsPanel(page), await keysPanel(page, pool)],
    ],
  };
}

export const pools: Section = recordPages({
  list: LIST,
  group: 'Licensing',
  showAll,
  listActions: {
    create: createAction('POST /admin/pools', (page) => page.values([PRODUCT, ...fields()]), {
      list: LIST,
      idField: 'pool_id',
      done: 'The pool is made. Next, add its members.',
    }),
  },
  showOne,
  supportActions: [],
  actions: {
    ...memberActions,
    edit: editAction('PATCH /admin/pools/:id', (page) => page.values(fields())),
    delete: deleteAction('DELETE /admin/pools/:id', LIST, 'The pool is deleted.'),
    extend: extendAction('POST /admin/pools/:id/extend', 'pool'),
  },
});
