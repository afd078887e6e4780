/** Who may manage a pool: its managers, through its own application or in person, and staff. */
import { invalid, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { type Caller, isAdmin } from '../../http/caller.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { removeMember } from '../pools/members.ts';
import { findPool, lockPool, type Pool } from '../pools/pools.ts';

const LAST_MANAGER = invalid('A pool needs a manager. Name another first.');

export async function refuseUnlessManager(sql: Sql, caller: Caller, poolId: string): Promise<Refusal | undefined> {
  const managed = await sql.query(
    `select from pools p where id = $1 and not deleted and ($4 or (
       (select manager from pool_members where pool_id = p.id and user_id = $2)
       and (select application_id = coalesce($3, application_id) from products where id = p.product_id)))`,
    [poolId, caller.userId, caller.applicationId, isAdmin(caller)],
  );
  return managed.length > 0 ? undefined : refuse('pool_not_found');
}

/** Managers take turns, so two cannot remove each other. Nobody else can make the pool wait. */
export async function lockAsManager(tx: Transaction, caller: Caller, poolId: string): Promise<Refusal | undefined> {
  return (
    (await refuseUnlessManager(tx, caller, poolId)) ??
    (await lockPool(tx, poolId)) ??
    refuseUnlessManager(tx, caller, poolId)
  );
}

async function refuseLastManager(
  sql: Sql,
  caller: Caller,
  poolId: string,
  userId: string,
): Promise<Refusal | undefined> {
  const others = await sql.query('select from pool_members where pool_id = $1 and manager and user_id <> $2 limit 1', [
    poolId,
    userId,
  ]);
  return others.length > 0 || isAdmin(caller) ? undefined : LAST_MANAGER;
}

export async function setManager(
  tx: Transaction,
  caller: Caller,
  poolId: string,
  userId: string,
  manager: boolean,
): Promise<Outcome<Pool>> {
  const values = [poolId, userId];
  const changed = await tx.query(
    `update pool_members set manager = $3
     where pool_id = $1 and user_id = $2 and not (select is_key from users where id = $2) returning true`,
    [...values, manager],
  );
  if (changed.length === 0) return refuse('user_not_found', { detail: 'The pool has no such member.' });
  if (manager) return findPool(tx, poolId);
  tx.send('delete from pool_invitations where pool_id = $1 and invited_by = $2', values);
  return (await refuseLastManager(tx, caller, poolId, userId)) ?? findPool(tx, poolId);
}

export async function removeFromTeam(
  tx: Transaction,
  wakeups: Wakeups,
  caller: Caller,
  poolId: string,
  userId: string,
): Promise<Outcome<Pool>> {
  return (await refuseLastManager(tx, caller, poolId, userId)) ?? removeMember(tx, wakeups, poolId, userId);
}
