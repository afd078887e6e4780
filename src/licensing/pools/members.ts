import Type, { type Static } from 'typebox';
import { type Outcome, refuse } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryColumn, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name } from '../../http/schemas.ts';
import { deleteIfKeyUser } from '../../identity/key-users.ts';
import { lockLeases } from '../../leases/rows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { revokeSeats } from '../seats/revoke.ts';
import { findPool, lockPool, type Pool } from './pools.ts';

export const MemberIds = Type.Array(Id, { maxItems: 10_000 });
export const Member = Type.Object({ user_id: Id, user_name: Name, manager: Type.Boolean() });
export type Member = Static<typeof Member>;

export function listMembers(sql: Sql, poolId: string, page: PageRequest): Promise<Page<Member>> {
  const select =
    'select m.user_id, u.name as user_name, m.manager from pool_members m join users u on u.id = m.user_id';
  const where = { 'm.pool_id = ? and not u.is_key': poolId };
  return readPage<Member>(sql, { select, where, orderBy: 'm.user_id' }, page);
}

export async function addMembers(tx: Transaction, poolId: string, userIds: string[]): Promise<Outcome<Pool>> {
  const [users, missingPool] = await Promise.all([
    queryColumn(tx, 'select id from users where id = any($1) and not is_key for key share', [userIds]),
    lockPool(tx, poolId),
  ]);
  if (missingPool) return missingPool;
  const known = new Set(users);
  const unknown = userIds.find((id) => !known.has(id));
  if (unknown) return refuse('user_not_found', { detail: `There is no user ${unknown}.` });
  tx.send('insert into pool_members select $1, unnest($2::text[]) on conflict do nothing', [poolId, userIds]);
  return findPool(tx, poolId);
}

/**
 * The pool's lock orders this with grants, and the seats' locks with heartbeats and jobs. The member keeps each
 * seat until its window closes, and so can still release it. A member that stands for a key goes with its key.
 */
export async function removeMember(
  tx: Transaction,
  wakeups: Wakeups,
  poolId: string,
  userId: string,
): Promise<Outcome<Pool>> {
  const values = [poolId, userId];
  const [missingPool, seats, removed] = await Promise.all([
    lockPool(tx, poolId),
    queryColumn(tx, 'select id from authorizations where pool_id = $1 and user_id = $2', values),
    tx.query('delete from pool_members where pool_id = $1 and user_id = $2 returning true', values),
  ]);
  if (missingPool) return missingPool;
  const leases = await lockLeases(tx, seats);
  revokeSeats(tx, wakeups, [...leases.values()]);
  if (removed.length > 0) await deleteIfKeyUser(tx, wakeups, userId);
  tx.afterCommit(() => wakeups.publish(poolId));
  return findPool(tx, poolId);
}
