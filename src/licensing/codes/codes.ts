import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { type Page, readPage } from '../../db/pages.ts';
import type { Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name, Nullable, Paged, Strict, Time } from '../../http/schemas.ts';
import { Address } from '../../mail/schemas.ts';
import { Entitlement, PRESENT_STATUS } from '../authorizations/entitlements.ts';
import { DEFAULT_ITEM } from '../orders/items.ts';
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
  ends_at: Nullable(Type.String({ ...Time, description: "Its licence's end, where that is known" })),
  perpetual: Type.Boolean({ description: 'Its licence has, or will have, no end' }),
  replaceable: Type.Boolean({ description: 'It is unused, or in use as a key' }),
  pool_id: Nullable(Id),
  authorization_id: Nullable(Id),
  authorization_status: Nullable(Entitlement.properties.status),
  user_id: Nullable(Id),
  user_name: Nullable(Name),
  created_at: Time,
});
export type Code = Static<typeof Code>;

export const CodeFilter = Paged({ product_id: Id, order_id: Name, code: TypedCode, email: Address });

interface CodeTerms {
  readonly product_id: string;
  readonly order_id?: string;
  readonly item_id?: string;
  readonly email?: string | null;
  readonly ends_at?: string | null;
}

export function insertCodes(tx: Transaction, count: number, terms: CodeTerms): string[] {
  const codes = Array.from({ length: count }, newCode).sort();
  const fields = 'product_id, order_id, item_id, email, ends_at';
  tx.send(
    `insert into codes (code, folded_code, ${fields}) select new.*, ${fields}
     from unnest($1::text[], $2::text[]) new, jsonb_populate_record(null::codes, $3)`,
    [codes, codes.map(foldCode), { item_id: DEFAULT_ITEM, ...terms }],
  );
  return codes;
}

/** The codes of an order that was placed before, or undefined when this call is the one that places it. */
async function placeOrder(
  sql: Sql,
  orderId: string,
  productId: string,
  count: number,
): Promise<Outcome<string[]> | undefined> {
  const values = [orderId, productId, count];
  const placed = await sql.query(
    `with placed as (insert into orders (id) values ($1) on conflict do nothing returning id)
     insert into order_items (order_id, item_id, product_id, quantity)
     select id, '${DEFAULT_ITEM}', $2, $3 from placed returning true`,
    values,
  );
  if (placed.length > 0) return undefined;
  const [same] = await sql.query<{ codes: string[] }>(
    `select array(select code from codes where order_id = $1 and item_id = i.item_id and not surplus) as codes
     from order_items i where order_id = $1 and product_id = $2 and quantity = $3 order by item_id`,
    values,
  );
  return (
    same?.codes ?? refuse('idempotency_conflict', { detail: 'This order_id was used for another product or count.' })
  );
}

export async function issueCodes(
  tx: Transaction,
  { product_id, count, order_id }: Static<typeof NewCodes>,
): Promise<Outcome<{ codes: string[] }>> {
  const product = await findProduct(tx, product_id);
  if (isRefusal(product)) return product;
  const earlier = order_id === undefined ? undefined : await placeOrder(tx, order_id, product_id, count);
  if (earlier) return isRefusal(earlier) ? earlier : { codes: earlier.sort() };
  return { codes: insertCodes(tx, count, { product_id, order_id }) };
}

export function listCodes(sql: Sql, filter: Static<typeof CodeFilter>): Promise<Page<Code>> {
  const select = `
    select c.id as code_id, c.code, c.product_id, c.order_id, c.authorization_id, a.user_id, c.created_at,
      (select name from users where id = a.user_id) as user_name, c.pool_id, c.email,
      case when a.id is null then nullif(c.ends_at, 'infinity') else a.expires_at end as ends_at,
      case when a.id is not null then a.expires_at is null
        else coalesce(c.ends_at = 'infinity', (select duration_days = 0 from products where id = c.product_id)) end as perpetual,
      case when c.voided then 'voided' when a.id is null and not c.pool_redeemed then 'unused' else 'used' end as status,
      not c.voided and not c.pool_redeemed
        and (a.id is null or exists (select from users where id = a.user_id and is_key)) as replaceable,
      ${PRESENT_STATUS} as authorization_status
    from codes c left join authorizations a on a.id = c.authorization_id`;
  const within = { 'c.order_id': filter.order_id, 'c.product_id': filter.product_id };
  const where = {
    'c.folded_code = ?': filter.code && foldCode(filter.code),
    'lower(c.email) = lower(?)': filter.email,
  };
  return readPage<Code>(sql, { select, where, within, orderBy: 'c.id' }, filter);
}
