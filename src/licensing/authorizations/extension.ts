/** More time for what has an end. No end moves closer, so no lease needs to be locked. */
import Type from 'typebox';
import { invalid, isRefusal, type Outcome } from '../../basics/refusals.ts';
import { lockInOrder } from '../../db/locks.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Strict } from '../../http/schemas.ts';
import { findPool, type Pool } from '../pools/pools.ts';
import { MAX_DAYS } from '../products/products.ts';
import { type Authorization, findAuthorization, findUnpooled } from './authorizations.ts';

export const Extension = Strict({
  days: Type.Integer({
    minimum: 1,
    maximum: MAX_DAYS,
    description: 'Counted from its end or, if that is past, from now',
  }),
});

function addDays(tx: Transaction, table: 'authorizations' | 'pools', id: string, days: number): void {
  tx.send(
    `update ${table} set expires_at = greatest(expires_at,
       least(greatest(expires_at, now) + make_interval(days => $2), now + make_interval(days => ${MAX_DAYS})))
     from leasehold_now() now where id = $1`,
    [id, days],
  );
}

export async function extendAuthorization(tx: Transaction, id: string, days: number): Promise<Outcome<Authorization>> {
  const found = await findUnpooled(tx, id, 'Extend');
  if (isRefusal(found)) return found;
  if (found.perpetual) return invalid('This authorization has no end.');
  addDays(tx, 'authorizations', id, days);
  return findAuthorization(tx, id);
}

export async function extendPool(tx: Transaction, id: string, days: number): Promise<Outcome<Pool>> {
  const found = await findPool(tx, id);
  if (isRefusal(found)) return found;
  if (found.expires_at === null) return invalid('This pool has no end.');
  addDays(tx, 'pools', id, days);
  lockInOrder(tx, 'authorizations', 'pool_id = $1', [id]);
  tx.send('update authorizations set expires_at = (select expires_at from pools where id = $1) where pool_id = $1', [
    id,
  ]);
  return findPool(tx, id);
}
