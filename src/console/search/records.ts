import Type from 'typebox';
import { queryColumn } from '../../db/sql.ts';
import { operation } from '../../http/operation.ts';
import { Id, Name, Strict } from '../../http/schemas.ts';
import { PAGE_SIZE } from '../shell/page.ts';

const FIND_ORDERS = `
  select id from orders
  where ltrim(lower(id), '#') in (ltrim(lower($1::id), '#'), regexp_replace(lower($1::id), '^order[ :#]+', ''))
  order by id limit ${PAGE_SIZE}`;
const FIND_POOLS = `
  select id as pool_id, name from pools where not deleted and strpos(lower(name), lower($1)) > 0
  order by name limit ${PAGE_SIZE}`;

export const ordersAndPools = operation({
  route: 'GET /console/orders-and-pools',
  summary: 'List the orders that may be quoted so, and the first pools whose names hold the text',
  scopes: ['admin'],
  orScope: 'support',
  query: Strict({ text: Id }),
  answer: Type.Object({ orders: Type.Array(Name), pools: Type.Array(Type.Object({ pool_id: Id, name: Name })) }),
  run: async (tx, _, { query: { text } }) => ({
    orders: await queryColumn(tx, FIND_ORDERS, [text]),
    pools: await tx.query<{ pool_id: string; name: string }>(FIND_POOLS, [text]),
  }),
});
