import Type from 'typebox';
import { operation } from '../../http/operation.ts';
import { Id, Strict } from '../../http/schemas.ts';

const NAMED_LISTS = ['users', 'products', 'pools', 'applications', 'providers'];

const READ_NAMES = [
  ...NAMED_LISTS.map((list) => `select id, name, '${list}' as list from ${list} where id = any($1)`),
  `select a.id, 'Licence for ' || p.name, 'authorizations' from authorizations a join products p on p.id = a.product_id where a.id = any($1)`,
  `select id, name, 'webhooks' from webhook_endpoints where id = any($1)`,
  `select id, 'Order ' || id, 'orders' from orders where id = any($1)`,
].join(' union all ');

export const recordNames = operation({
  route: 'GET /console/names',
  summary: 'List the present name of each of these records that has one, and the list that holds its page',
  scopes: ['admin'],
  query: Strict({ ids: Type.Array(Id) }),
  answer: Type.Array(Type.Object({ id: Id, name: Type.String(), list: Type.String() })),
  run: (tx, _, { query }) => tx.query<{ id: string; name: string; list: string }>(READ_NAMES, [query.ids]),
});
