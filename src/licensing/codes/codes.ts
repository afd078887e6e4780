import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { type Page, readPage } from '../../db/pages.ts';
import { queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name, Nullable, Paged, Strict, Time } from '../../http/schemas.ts';
import { Address } from '../../mail/address.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { announce } from '../../webhooks/announce.ts';
import { setStatus } from '../authorizations/authorizations.ts';
import { Entitlement, PRESENT_STATUS } from '../authorizations/entitlements.ts';
import { findProduct } from '../products/products.ts';
import { foldCode, newCode, TypedCode } from './format.ts';

export const NewCodes = Strict({
  product_id: Id,
  count: Type.Integer({ minimum: 1, maximum: 10_000 }),
  order_id: Type.Optional(Name),
});

export const Code = Type.Object({
  code_id: Id,
  code: Type.String(),
  status: Type.Enum(['unused', 'used', 'voided']),
  product_id: Id,
  order_id: Nullable(Name),
  email: Nullable(Type.String({ description: "The buyer's address" })),
  ends_at: Nullable(Type.String({ ...Time, description: "An end that takes the place of the product's days" })),
  authorization_id: Nullable(Id),
  authorization_status: Nullable(Entitlement.properties.status),
  user_id: Nullable(Id),
  created_at: Time,
});
export type Code = Static<typeof Code>;

export const CodeFilter = Paged({ product_id: Id, order_id: Name, code: TypedCode, email: Address });

export const Refund = Type.Object({
  order_id: Name,
  voided_codes: Type.Array(Type.String()),
  refunded_authorizations: Type.Array(Id),
});

/** The codes of an order that was placed before, or undefined when this call is the one that places it. */
async function placeOrder(
  sql: Sql,
  orderId: string,
  productId: string,
  count: number,
): Promise<Outcome<string[]> | undefined> {
  const values = [orderId, productId, count];
  const placed = await sql.query('insert into orders values ($1, $2, $3) on conflict do nothing returning id', values);
  if (placed.length > 0) return undefined;
  const { same, codes } = await queryOne<{ same: boolean; codes: string[] }>(
    sql,
    `select product_id = $2 and code_count = $3 as same, array(select code from codes where order_id = $1) as codes
     from orders where id = $1`,
    values,
  );
  return same
    ? codes
    : refuse('idempotency_conflict', { detail: 'This order_id was used for another product or count.' });
}

export async function issueCodes(
  tx: Transaction,
  { product_id, count, order_id }: Static<typeof NewCodes>,
): Promise<Outcome<{ codes: string[] }>> {
  const product = await findProduct(tx, product_id);
  if (isRefusal(product)) return product;
  const earlier = order_id === undefined ? undefined : await placeOrder(tx, order_id, product_id, count);
  if (earlier) return isRefusal(earlier) ? earlier : { codes: earlier.sort() };

  const codes = Array.from({ length: count }, newCode).sort();
  tx.send(
    `insert into codes (code, folded_code, product_id, order_id)
     select code, folded_code, $3, $4 from unnest($1::text[], $2::text[]) new (code, folded_code)`,
    [codes, codes.map(foldCode), product_id, order_id],
  );
  return { codes };
}

export function listCodes(sql: Sql, filter: Static<typeof CodeFilter>): Promise<Page<Code>> {
  const select = `
    select c.id as code_id, c.code, c.product_id, c.order_id, c.authorization_id, a.user_id, c.created_at,
      c.email, nullif(c.ends_at, 'infinity') as ends_at,
      case when c.voided then 'voided' when a.id is null then 'unused' else 'used' end as status,
      ${PRESENT_STATUS} as authorization_status
    from codes c left join authorizations a on a.id = c.authorization_id`;
  const within = { 'c.order_id': filter.order_id, 'c.product_id': filter.product_id };
  const where = {
    'c.folded_code = ?': filter.code && foldCode(filter.code),
    'lower(c.email) = lower(?)': filter.email,
  };
  return readPage<Code>(sql, { select, where, within, orderBy: 'c.id' }, filter);
}

/** Gives the same answer however often it is sent. */
export async function refundOrder(
  tx: Transaction,
  wakeups: Wakeups,
  orderId: string,
): Promise<Outcome<Static<typeof Refund>>> {
  announce(tx, 'order.refunded', [orderId]);
  const [orders, , codes] = await Promise.all([
    tx.query('update orders set refunded_at = coalesce(refunded_at, leasehold_now()) where id = $1 returning id', [
      orderId,
    ]),
    // This waits for any activation under way, so the next statement sees its authorization.
    tx.query('update codes set voided = true where order_id = $1 and authorization_id is null', [orderId]),
    tx.query<Pick<Code, 'code' | 'authorization_id'>>(
      'select code, authorization_id from codes where order_id = $1 order by id',
      [orderId],
    ),
  ]);
  if (orders.length === 0) return refuse('order_not_found');
  const refunded_authorizations = codes.flatMap(({ authorization_id }) => authorization_id ?? []);
  await setStatus(tx, wakeups, refunded_authorizations, 'refunded');
  const voided_codes = codes.filter(({ authorization_id }) => !authorization_id).map(({ code }) => code);
  return { order_id: orderId, voided_codes, refunded_authorizations };
}
