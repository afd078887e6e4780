/** One box for what a customer quotes: a name, an order, a code or an id. Each look-up goes by an index. */
import Type from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import { operation } from '../../http/operation.ts';
import { html } from '../../http/pages/html.ts';
import { Id, Strict } from '../../http/schemas.ts';
import { foldName, User } from '../../identity/users.ts';
import type { Code } from '../../licensing/codes/codes.ts';
import { PAGE_SIZE, type Page } from '../shell/page.ts';
import { empty, panel, path } from '../shell/parts.ts';
import { Redirect, type Screen, type Section } from '../shell/section.ts';
import { authorizationTable, orderLink } from './authorizations.ts';
import { codeTable } from './codes.ts';
import { userTable } from './users.ts';

const ADVICE = 'Try the start of a user’s name, or the whole of an order number, a code or an id.';
const FOUND_BY_ID = ['authorizations', 'users', 'products', 'pools', 'applications', 'subscriptions'];

const usersByStart = operation({
  method: 'GET',
  path: '/console/users',
  summary: 'List the first users whose names start so',
  scopes: ['admin'],
  query: Strict({ start: Id }),
  answer: Type.Array(User),
  run: (tx, _, { query }) =>
    tx.query<User>(
      `select id as user_id, name, role, disabled, created_at from users
       where folded_name >= $1 and folded_name < $2 order by folded_name limit ${PAGE_SIZE}`,
      [foldName(query.start), `${foldName(query.start)}\u{10FFFF}`],
    ),
});

async function hasCodes(page: Page, filter: object): Promise<boolean> {
  const found = await page.call<{ codes: Code[] }>('GET /admin/codes', { query: { ...filter, limit: 1 } });
  return !isRefusal(found) && found.codes.length > 0;
}

async function show(page: Page): Promise<Screen | Redirect> {
  const text = page.query('q');
  if (!text) return { title: 'Search', body: empty('What are you looking for?', ADVICE) };
  for (const list of /^[a-z]+_[0-9a-f]+$/.test(text) ? FOUND_BY_ID : []) {
    const found = await page.call(`GET /admin/${list}/:id`, { params: { id: text } });
    if (!isRefusal(found)) return new Redirect(path`/console/${list}/${text}`);
  }

  const users = await page.read<User[]>('GET /console/users', { query: { start: text } });
  const only = users.find(({ name }) => users.length === 1 || foldName(name) === foldName(text));
  const lead = users.length === PAGE_SIZE && `The first ${PAGE_SIZE}. Type more of the name to narrow them down.`;
  const none = empty('None');
  const results = [
    users.length > 0 && panel('Users', userTable({ rows: users }), { lead }),
    only && panel(`Authorizations of ${only.name}`, await authorizationTable(page, { user_id: only.user_id }, none)),
    (await hasCodes(page, { code: text })) && panel('Code', await codeTable(page, { code: text }, none)),
    (await hasCodes(page, { order_id: text })) &&
      panel(html`Order ${orderLink(text)}`, await codeTable(page, { order_id: text }, none)),
  ];
  return {
    title: 'Search',
    lead: html`for <strong>${text}</strong>`,
    body: results.some(Boolean) ? results : empty('Nothing found', ADVICE),
  };
}

export const search: Section = {
  roles: ['admin'],
  operations: [usersByStart],
  routes: [{ path: '/console/search', show }],
};
