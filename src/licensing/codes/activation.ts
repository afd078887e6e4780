import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { codeGuess, countWrongGuess, refuseIfLimited } from '../../identity/guesses.ts';
import { findUser } from '../../identity/users.ts';
import { createLeases } from '../../leases/rows.ts';
import { announce } from '../../webhooks/announce.ts';
import { Entitlement, readEntitlement } from '../authorizations/entitlements.ts';
import { findPoolEntitlement, lockPool, PoolEntitlement } from '../pools/pools.ts';
import { foldCode } from './format.ts';

export const Redeemed = Type.Union([Entitlement, PoolEntitlement]);
type Redeemed = Static<typeof Redeemed>;

interface LockedCode {
  readonly id: string;
  readonly product_id: string;
  readonly authorization_id: string | null;
  readonly pool_id: string | null;
  readonly pool_redeemed: boolean;
  readonly voided: boolean;
}

// A subquery, since a join would lose a code whose product changes during the wait for its lock.
const LOCK_CODE = `
  select id, product_id, authorization_id, pool_id, pool_redeemed, voided from codes c
  where folded_code = $1 and (select application_id from products where id = c.product_id) = $2 for update of c`;

/** Makes an authorization with a copy of the product's policy and, where it has a seat, that seat's lease row. */
export async function createAuthorization(
  tx: Transaction,
  userId: string,
  productId: string,
  { codeId, trial }: { codeId?: string; trial?: { id: string; days: number } },
): Promise<string> {
  const { id, auth_type } = await queryOne<{ id: string; auth_type: string }>(
    tx,
    `insert into authorizations (id, trial, user_id, application_id, product_id, auth_type, max_devices, starts_at, expires_at,
       updates_until)
     select coalesce($3::text, new_id('auth')), $3 is not null, $1, application_id, id, auth_type, max_devices, now,
       licence_end((select ends_at from codes where id = $5), now, coalesce($4, duration_days)),
       (select updates_until from codes where id = $5)
     from products, leasehold_now() now where id = $2
     returning id, auth_type`,
    [userId, productId, trial?.id, trial?.days, codeId],
  );
  if (codeId) tx.send('update codes set authorization_id = $2 where id = $1', [codeId, id]);
  if (auth_type === 'device') createLeases(tx, [id]);
  return id;
}

/** A buyer who reinstalls types the code again, and gets what they already have, even if it has ended. */
async function restore(tx: Transaction, caller: Caller, authorizationId: string): Promise<Outcome<Entitlement>> {
  const own = await tx.query(`select from authorizations where id = $1 and user_id = $2 and auth_type = 'device'`, [
    authorizationId,
    caller.userId,
  ]);
  return own.length > 0 ? readEntitlement(tx, authorizationId) : refuse('code_already_used');
}

/** The first to redeem it becomes a member and a manager. */
async function redeemPool(
  tx: Transaction,
  { userId }: Caller,
  code: LockedCode,
  poolId: string,
): Promise<Outcome<Redeemed>> {
  if (await lockPool(tx, poolId)) return refuse('code_not_found');
  if (!code.pool_redeemed) {
    tx.send('update codes set pool_redeemed = true where id = $1', [code.id]);
    tx.send(
      `insert into pool_members (pool_id, user_id, manager) values ($1, $2, true)
       on conflict (pool_id, user_id) do update set manager = true`,
      [poolId, userId],
    );
  }
  const own = await tx.query('select from pool_members where pool_id = $1 and user_id = $2', [poolId, userId]);
  return own.length > 0 ? findPoolEntitlement(tx, poolId) : refuse('code_already_used');
}

async function redeem(tx: Transaction, caller: Caller, code: LockedCode | undefined): Promise<Outcome<Redeemed>> {
  if (!code) return refuse('code_not_found');
  if (code.voided)
    return refuse('code_not_found', { reason: 'voided', detail: 'The order was refunded, cancelled or changed.' });
  if (code.pool_id) return redeemPool(tx, caller, code, code.pool_id);
  if (code.authorization_id) return restore(tx, caller, code.authorization_id);

  const authorizationId = await createAuthorization(tx, caller.userId, code.product_id, { codeId: code.id });
  announce(tx, 'authorization.activated', [authorizationId]);
  return readEntitlement(tx, authorizationId);
}

export async function activate(
  tx: Transaction,
  caller: Caller,
  typed: string,
  address: string,
): Promise<Outcome<Redeemed>> {
  const guess = codeGuess(address, caller.userId);
  const [user, [code], limited] = await Promise.all([
    findUser(tx, caller.userId, { lock: true }),
    tx.query<LockedCode>(LOCK_CODE, [foldCode(typed), caller.applicationId]),
    refuseIfLimited(tx, guess),
  ]);
  if (isRefusal(user)) return refuse('invalid_token');
  if (limited) return limited;
  const outcome = await redeem(tx, caller, code);
  if (!isRefusal(outcome)) return outcome;
  return (await countWrongGuess(tx, guess)) ?? outcome;
}
