/** An order as a shop and an admin see it, and its locks. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { lockInOrder } from '../../db/locks.ts';
import { queryColumn, queryOr, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name, Nullable } from '../../http/schemas.ts';
import { lockAuthorizations } from '../authorizations/status.ts';
import { ITEM_FIELDS, Item, Version } from './items.ts';

export const Order = Type.Object({
  order_id: Name,
  version: Nullable(Version),
  email: Nullable(Type.String()),
  refunded: Type.Boolean({ description: 'By the refund call, which outranks every item until staff lift it' }),
  items: Type.Array(
    Type.Object({
      ...Item.properties,
      pool_id: Nullable(Id),
      codes: Type.Array(Type.String(), { description: 'Those that are still good' }),
    }),
  ),
});
export type Order = Static<typeof Order>;
export type OrderHead = Omit<Order, 'items'>;

const SELECT = 'select id as order_id, version, email, refunded_at is not null as refunded from orders where id = $1';

const READ_ITEMS = `
  select ${ITEM_FIELDS}, own.pool_id, coalesce(own.codes, '{}') as codes from order_items i, lateral (
    select max(c.pool_id) as pool_id, array_agg(c.code order by c.folded_code) filter (where not c.surplus
      and coalesce((select status = 'active' from authorizations where id = c.authorization_id),
        i.status = 'active' and not $2)) as codes
    from codes c where c.order_id = i.order_id and c.item_id = i.item_id
  ) own where order_id = $1 order by item_id`;

export async function findOrder(sql: Sql, id: string): Promise<Outcome<Order>> {
  const order = await queryOr<OrderHead>(sql, 'order_not_found', SELECT, [id]);
  return isRefusal(order) ? order : { ...order, items: await sql.query(READ_ITEMS, [id, order.refunded]) };
}

export function lockOrder(tx: Transaction, id: string): Promise<Outcome<OrderHead>> {
  return queryOr(tx, 'order_not_found', `${SELECT} for no key update`, [id]);
}

export function readItems(sql: Sql, orderId: string): Promise<Item[]> {
  return sql.query(`select ${ITEM_FIELDS} from order_items where order_id = $1`, [orderId]);
}

/**
 * After the order itself: its codes, pools, lease rows and authorizations, each kind in one go and in that order. Locking
 * the codes waits for any activation under way, so what follows sees its authorization.
 */
export async function lockSold(tx: Transaction, orderId: string): Promise<void> {
  lockInOrder(tx, 'codes', 'order_id = $1', [orderId]);
  const pools = 'any(array(select pool_id from codes where order_id = $1))';
  lockInOrder(tx, 'pools', `id = ${pools}`, [orderId]);
  const sold = await queryColumn(
    tx,
    `select authorization_id from codes where order_id = $1 and authorization_id is not null
     union all select id from authorizations where pool_id = ${pools}`,
    [orderId],
  );
  await lockAuthorizations(tx, sold);
}
