/** Changes the product, the end or the updates of what has been sold. No window is shortened: an end that moves closer only stops renewal. */
import { invalid, type Refusal } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';

/** A field that is undefined stays as it is. */
export interface TermChanges {
  readonly product_id?: string;
  /** Null gives it the product's days, from its start. `infinity` gives it no end. */
  readonly ends_at?: string | null;
  /** Its end comes from its product's days, and so moves when a new product has other days. */
  readonly followsProduct?: boolean;
  readonly updates_until?: string | null;
}

interface Sold {
  readonly authorizations: readonly string[];
  readonly poolId?: string;
}

const newTerms = (start: string): string => `
  product_id = new.id, expires_at = case when $3 or ($5 and new.duration_days <> old.duration_days)
    then licence_end($4, ${start}, new.duration_days) else expires_at end,
  updates_until = case when $6 then $7 else updates_until end`;
const PRODUCTS = 'old.id = sold.product_id and new.id = coalesce($2, sold.product_id)';

const CHANGE_AUTHORIZATIONS = `
  update authorizations sold set ${newTerms('starts_at')},
    max_devices = case when new.id = old.id then sold.max_devices else new.max_devices end
  from products old, products new where sold.id = any($1) and ${PRODUCTS}`;

const CHANGE_POOL = `
  with pool as (
    update pools sold set ${newTerms('sold.created_at')} from products old, products new where sold.id = $1 and ${PRODUCTS}
    returning sold.*
  ) update authorizations set product_id = pool.product_id, expires_at = pool.expires_at, updates_until = pool.updates_until
  from pool where pool_id = $1`;

/** They must be locked. */
export function changeTerms(
  tx: Transaction,
  wakeups: Wakeups,
  { authorizations, poolId }: Sold,
  changes: TermChanges,
): void {
  const { product_id, ends_at, followsProduct = false, updates_until } = changes;
  if ([product_id, ends_at, updates_until].every((change) => change === undefined)) return;
  const values = [
    product_id,
    ends_at !== undefined,
    ends_at,
    followsProduct,
    updates_until !== undefined,
    updates_until,
  ];
  if (authorizations.length > 0) tx.send(CHANGE_AUTHORIZATIONS, [authorizations, ...values]);
  if (poolId) tx.send(CHANGE_POOL, [poolId, ...values]);
  tx.afterCommit(() => {
    for (const id of [...authorizations, poolId ?? []].flat()) wakeups.publish(id);
  });
}

/** A licence stays with its application, and keeps or lacks its seat. */
export async function refuseOtherKind(sql: Sql, from: string, to: string, field: string): Promise<Refusal | undefined> {
  const alike = await sql.query(
    'select from products old join products new using (application_id, auth_type) where old.id = $1 and new.id = $2',
    [from, to],
  );
  return alike.length > 0 ? undefined : invalid(`${field} must name a product of the same application and type`);
}
