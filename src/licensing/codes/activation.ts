import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { codeGuess, countWrongGuess, refuseIfLimited } from '../../identity/guesses.ts';
import { deleteIfKeyUser, isKeyUser, NEEDS_ACCOUNT } from '../../identity/key-users.ts';
import { findUser } from '../../identity/users.ts';
import { createLeases } from '../../leases/rows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { announce } from '../../webhooks/announce.ts';
import { Entitlement, readEntitlement } from '../authorizations/entitlements.ts';
import { lockAuthorizations } from '../authorizations/status.ts';
import { findPoolEntitlement, lockPool, PoolEntitlement } from '../pools/pools.ts';
import { foldCode } from './format.ts';

export const Redeemed = Type.Union([Entitlement, PoolEntitlement]);
type Redeemed = Static<typeof Redeemed>;

export interface LockedCode {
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

export async function lockCode(
  tx: Transaction,
  applicationId: string | null,
  typed: string,
): Promise<LockedCode | undefined> {
  return (await tx.query<LockedCode>(LOCK_CODE, [foldCode(typed), applicationId]))[0];
}

export async function redeemUnused(tx: Transaction, userId: string, code: LockedCode): Promise<string> {
  const id = await createAuthorization(tx, userId, code.product_id, { codeId: code.id });
  announce(tx, 'authorization.activated', [id]);
  return id;
}

/** Undefined where the licence belongs to a person, or to nobody. */
export async function keyUserOf(sql: Sql, authorizationId: string): Promise<string | undefined> {
  const owner = 'select id from users where is_key and id = (select user_id from authorizations where id = $1)';
  return (await queryColumn(sql, owner, [authorizationId]))[0];
}

/**
 * A buyer who reinstalls types the code again, and gets what they already have, even if it has ended. One who has used it
 * as a key claims it, with its devices and any running lease.
 */
async function redeemAgain(
  tx: Transaction,
  wakeups: Wakeups,
  { userId }: Caller,
  id: string,
): Promise<Outcome<Entitlement>> {
  const own = await tx.query(`select from authorizations where id = $1 and user_id = $2 and auth_type = 'device'`, [
    id,
    userId,
  ]);
  if (own.length > 0) return readEntitlement(tx, id);
  if (!(await keyUserOf(tx, id))) return refuse('code_already_used');
  // Staff may give the licence to someone during the wait.
  const [, keyUser] = await Promise.all([lockAuthorizations(tx, [id]), keyUserOf(tx, id)]);
  if (!keyUser) return refuse('code_already_used');
  tx.send('update authorizations set user_id = $2 where id = $1', [id, userId]);
  await deleteIfKeyUser(tx, wakeups, keyUser);
  return readEntitlement(tx, id);
}

/** A key may repeat its own code, and learns nothing of any other. */
async function repeatKey(sql: Sql, { userId }: Caller, typed: string): Promise<Outcome<Entitlement>> {
  const [id] = await queryColumn(
    sql,
    'select a.id from codes c join authorizations a on a.id = c.authorization_id where folded_code = $1 and user_id = $2',
    [foldCode(typed), userId],
  );
  return id ? readEntitlement(sql, id) : NEEDS_ACCOUNT;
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

async function redeem(
  tx: Transaction,
  wakeups: Wakeups,
  caller: Caller,
  code: LockedCode | undefined,
): Promise<Outcome<Redeemed>> {
  if (!code) return refuse('code_not_found');
  if (code.voided)
    return refuse('code_not_found', { reason: 'voided', detail: 'The order was refunded, cancelled or changed.' });
  if (code.pool_id) return redeemPool(tx, caller, code, code.pool_id);
  if (code.authorization_id) return redeemAgain(tx, wakeups, caller, code.authorization_id);
  return readEntitlement(tx, await redeemUnused(tx, caller.userId, code));
}

export async function activate(
  tx: Transaction,
  wakeups: Wakeups,
  caller: Caller,
  typed: string,
  address: string,
): Promise<Outcome<Redeemed>> {
  if (await isKeyUser(tx, caller.userId)) return repeatKey(tx, caller, typed);
  const guess = codeGuess(address, caller.userId);
  const [user, code, limited] = await Promise.all([
    findUser(tx, caller.userId, { lock: true }),
    lockCode(tx, caller.applicationId, typed),
    refuseIfLimited(tx, guess),
  ]);
  if (isRefusal(user)) return refuse('invalid_token');
  if (limited) return limited;
  const outcome = await redeem(tx, wakeups, caller, code);
  if (!isRefusal(outcome)) return outcome;
  return (await countWrongGuess(tx, guess)) ?? outcome;
}
