/**
 * Makes an item's codes, authorizations and pool agree with it. `lockSold` must have been called.
 *
 * A product, an end or a number of seats is written only when the item's has changed, so a repeat undoes nothing that staff did.
 */
import { isRefusal } from '../../basics/refusals.ts';
import { queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { refreshStatuses } from '../authorizations/status.ts';
import { changeTerms } from '../authorizations/terms.ts';
import { insertCodes } from '../codes/codes.ts';
import { findPool } from '../pools/pools.ts';
import { resize } from '../pools/seats.ts';
import type { Item } from './items.ts';
import type { OrderHead } from './orders.ts';

export interface Sale {
  readonly order: OrderHead;
  readonly item: Item;
}

interface SoldCode {
  readonly authorization_id: string | null;
  readonly pool_id: string | null;
}

// The codes that stay are the ones that were good, then the used ones, then the oldest.
const SYNC_CODES = `
  update codes c set surplus = place > $3, product_id = $4, ends_at = case when $5 then $6 else ends_at end,
    updates_until = $8, voided = authorization_id is null and not pool_redeemed and (place > $3 or not $7)
  from (
    select id, row_number() over (order by surplus, authorization_id is null, authorization_id, id) as place
    from codes where order_id = $1 and item_id = $2
  ) ranked where c.id = ranked.id returning c.authorization_id, c.pool_id`;

const CREATE_POOL = `
  with pool as (
    insert into pools (product_id, name, created_at, expires_at, updates_until)
    select id, rtrim(left(name || ' (' || $1::id || ')', 255)), now, licence_end($4, now, duration_days), $5
    from products, leasehold_now() now where id = $3 returning id
  ) update codes set pool_id = pool.id from pool where order_id = $1 and item_id = $2 returning pool_id`;

const isGood = ({ order, item }: Sale): boolean => item.status === 'active' && !order.refunded;
const seatsOf = (sale: Sale): number => (isGood(sale) ? (sale.item.seats ?? 0) * sale.item.quantity : 0);

async function issueMissingCodes(tx: Transaction, { order, item }: Sale): Promise<void> {
  const { order_id, email } = order;
  const { item_id, product_id, ends_at, quantity } = item;
  const { count } = await queryOne<{ count: number }>(
    tx,
    'select count(*) from codes where order_id = $1 and item_id = $2',
    [order_id, item_id],
  );
  if (count >= quantity) return;
  insertCodes(tx, quantity - count, { product_id, order_id, item_id, email, ends_at });
  if (item.seats !== null) tx.send(CREATE_POOL, [order_id, item_id, product_id, ends_at, item.updates_until]);
}

export async function fulfil(tx: Transaction, wakeups: Wakeups, sale: Sale, before?: Sale): Promise<void> {
  const { order, item } = sale;
  const { item_id, product_id, quantity, ends_at, updates_until } = item;
  if (isGood(sale)) await issueMissingCodes(tx, sale);
  const endChanged = ends_at !== before?.item.ends_at;
  const values = [order.order_id, item_id, quantity, product_id, endChanged, ends_at, isGood(sale), updates_until];
  const codes = await tx.query<SoldCode>(SYNC_CODES, values);
  const authorizations = codes.flatMap(({ authorization_id }) => authorization_id ?? []);
  const poolId = codes[0]?.pool_id ?? undefined;
  changeTerms(
    tx,
    wakeups,
    { authorizations, poolId },
    {
      product_id: product_id === before?.item.product_id ? undefined : product_id,
      ends_at: endChanged ? ends_at : undefined,
      followsProduct: ends_at === null,
      updates_until: updates_until === before?.item.updates_until ? undefined : updates_until,
    },
  );
  await refreshStatuses(tx, wakeups, authorizations);
  const resized = poolId && seatsOf(sale) !== (before ? seatsOf(before) : 0);
  if (resized && !isRefusal(await findPool(tx, poolId))) await resize(tx, wakeups, poolId, seatsOf(sale));
}
