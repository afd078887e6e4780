/** Compares a file's codes with those that exist, and writes the new ones. Each statement takes a bounded part. */

import { type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { lockName } from '../../db/locks.ts';
import { columns } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { PRESENT_STATUS } from '../authorizations/entitlements.ts';
import { DEFAULT_ITEM } from '../orders/items.ts';
import type { ImportedCode } from './checks.ts';
import { type Problem, refuseLines } from './problems.ts';
import type { OnProgress } from './progress.ts';

const ROWS_AT_ONCE = 2000;

function* inParts<Row>(rows: readonly Row[], progress: OnProgress): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    progress(start / rows.length);
    yield rows.slice(start, start + ROWS_AT_ONCE);
  }
}

interface Known {
  /** Null when the code is new. */
  readonly productId: string | null;
  readonly order: string | null;
  readonly orderExists: boolean;
  /** The code is voided here, its authorization is not active, or its end has passed. */
  readonly withdrawn: boolean;
  /** The file gives it a later end than it has here. */
  readonly renewed: boolean;
}

// The limits keep these as look-ups by index, where a join might read a whole table for each part.
const READ_KNOWN = `
  select c.product_id as "productId", c.order_id as "order", o.id is not null as "orderExists",
    (c.voided or coalesce(${PRESENT_STATUS} <> 'active',
      grace_end($4, case when c.id is null then asked.ends_at else c.ends_at end, false) <= (select leasehold_now())))
      is true as withdrawn,
    (asked.ends_at > c.ends_at and (a.id is null or asked.ends_at > a.expires_at)) is true as renewed
  from unnest($1::id[], $2::id[], $3::timestamptz[]) with ordinality asked (folded_code, order_id, ends_at, position)
    left join lateral (select * from codes where folded_code = asked.folded_code limit 1) c on true
    left join lateral (select * from authorizations where id = c.authorization_id limit 1) a on true
    left join lateral (select id from orders where id = asked.order_id limit 1) o on true
  order by position`;

// An order has the address of its codes, and its item their latest end.
const SUMMARISE_ORDERS = `
  with sold as (
    select asked.id, own.* from unnest($1::id[]) asked (id),
      lateral (select min(email) as email, nullif(max(ends_at), 'infinity') as ends_at from codes where order_id = asked.id) own
  ), addressed as (update orders o set email = sold.email from sold where o.id = sold.id and sold.email is not null)
  update order_items set ends_at = sold.ends_at from sold where order_id = sold.id and sold.ends_at is not null`;

function conflictOf({ order, doubtedBy }: ImportedCode, productId: string, known: Known): string | undefined {
  if (doubtedBy !== undefined && !known.withdrawn) {
    return `its status under ${JSON.stringify(doubtedBy)} does not say that the code is good, yet it would work here. Remove the row or, if it is good, its status.`;
  }
  // Adding to an order would let one refund void what another buyer holds.
  if (known.productId === null) return known.orderExists ? 'the order exists already, with other codes.' : undefined;
  if (known.productId !== productId) return 'the code exists already, for another product.';
  if (known.renewed)
    return 'the code exists already, with an earlier end. An import renews nothing: remove the row, and renew the licence here.';
  return order === null || order === known.order ? undefined : 'the code exists already, but not in this order.';
}

/** Leaves out the codes that are there already as the file has them, so that an import can be repeated. */
export async function findNewCodes(
  tx: Transaction,
  productId: string,
  codes: readonly ImportedCode[],
  progress: OnProgress,
): Promise<Outcome<ImportedCode[]>> {
  lockName(tx, 'code import');
  const fresh: ImportedCode[] = [];
  const problems: Problem[] = [];
  for (const part of inParts(codes, progress)) {
    const answers = await tx.query<Known>(READ_KNOWN, [...columns(part, ['folded', 'order', 'end']), productId]);
    for (const [index, code] of part.entries()) {
      const known = answers[index] as Known;
      const text = conflictOf(code, productId, known);
      if (text) problems.push({ line: code.line, text });
      else if (known.productId === null) fresh.push(code);
    }
  }
  return refuseLines(problems) ?? fresh;
}

/** How many codes each order has. */
export function ordersOf(codes: readonly ImportedCode[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { order } of codes) if (order !== null) counts.set(order, (counts.get(order) ?? 0) + 1);
  return counts;
}

export async function saveCodes(
  tx: Transaction,
  productId: string,
  codes: readonly ImportedCode[],
  progress: OnProgress,
): Promise<Refusal | undefined> {
  const unplaced = ordersOf(codes);
  for (const part of inParts(codes, progress)) {
    const orders = [...ordersOf(part).keys()].filter((id) => unplaced.has(id));
    const placed = await tx.query(
      `with placed as (insert into orders (id) select unnest($2::id[]) on conflict do nothing returning id)
       insert into order_items (order_id, item_id, product_id, quantity)
       select id, '${DEFAULT_ITEM}', $1, count from unnest($2::id[], $3::integer[]) new (id, count) join placed using (id)
       returning true`,
      [productId, orders, orders.map((id) => unplaced.get(id))],
    );
    if (placed.length < orders.length) {
      return refuse('idempotency_conflict', {
        detail: 'Nothing was imported: one of the orders was placed meanwhile.',
      });
    }
    for (const id of orders) unplaced.delete(id);
    await tx.query(
      `insert into codes (code, folded_code, order_id, email, ends_at, product_id)
       select *, $6 from unnest($1::text[], $2::id[], $3::id[], $4::text[], $5::timestamptz[])`,
      [...columns(part, ['code', 'folded', 'order', 'email', 'end']), productId],
    );
    tx.send(SUMMARISE_ORDERS, [[...ordersOf(part).keys()]]);
  }
  return undefined;
}
