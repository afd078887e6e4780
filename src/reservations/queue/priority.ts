/**
 * Priorities, and why nobody starves.
 *
 * A higher priority overtakes a lower one. A waiter that is overtaken after half an hour moves ahead of every priority as
 * soon as only later holders keep it waiting. So it waits for at most one more round of holders, and keeps no key idle
 * while a holder from before that time is in its way.
 */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryColumn, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id } from '../../http/schemas.ts';
import { findUser } from '../../identity/users.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import type { Actor } from '../context/context.ts';
import { unavailable } from '../rules/unavailable.ts';
import { MAX_PRIORITY, placeOf } from './order.ts';
import { type DueWaiter, wake } from './wake.ts';

export const AGED_AFTER = "interval '30 minutes'";
/** Above any that a run can ask for. */
const PROMOTED = MAX_PRIORITY + 1;

export const Priority = Type.Integer({ minimum: 0, maximum: MAX_PRIORITY });
export const PriorityLimit = Type.Object({ user_id: Id, name: Type.String(), max_priority: Priority });
type PriorityLimit = Static<typeof PriorityLimit>;

export async function refusePriority(sql: Sql, { userId, admin, priority = 0 }: Actor): Promise<Refusal | undefined> {
  if (priority === 0 || admin) return undefined;
  const [limit = 0] = await queryColumn<number>(sql, 'select max_priority from priority_limits where user_id = $1', [
    userId,
  ]);
  return priority > limit ? unavailable('priority_too_high', '', limit) : undefined;
}

export async function setPriorityLimit(
  tx: Transaction,
  userId: string,
  limit: number,
): Promise<Outcome<PriorityLimit>> {
  const user = await findUser(tx, userId, { lock: true });
  if (isRefusal(user)) return user;
  tx.send('delete from priority_limits where user_id = $1', [userId]);
  if (limit > 0) tx.send('insert into priority_limits values ($1, $2)', [userId, limit]);
  return { user_id: userId, name: user.name, max_priority: limit };
}

export function listPriorityLimits(sql: Sql, page: PageRequest): Promise<Page<PriorityLimit>> {
  const select = 'select user_id, name, max_priority from priority_limits join users on id = user_id';
  return readPage<PriorityLimit>(sql, { select, orderBy: 'user_id' }, page);
}

/** Has each aged waiter that this grant passes look whether it is due to move ahead. */
export function markOvertaken(
  tx: Transaction,
  wakeups: Wakeups,
  { priority, ticket }: Actor,
  granted: readonly string[],
): void {
  if (!priority || granted.length === 0) return;
  const passed = tx.query<DueWaiter>(
    `update waiters set overtaken = true, recheck = true where ticket = any(array(
       select ticket from waiters where ticket in (select ticket from wants where key = any($1))
         and ($2::bigint is null or ticket < $2) and priority < ${PROMOTED} and aged_at <= (select leasehold_now())
       order by ticket for update))
     returning run_id, detached`,
    [granted, ticket],
  );
  wake(tx, wakeups, passed);
}

export function promote(tx: Transaction, ticket: number): void {
  const place = placeOf('ticket', `${PROMOTED}`);
  tx.send(`update waiters set priority = ${PROMOTED}, place = ${place}, overtaken = false where ticket = $1`, [ticket]);
  tx.send(`update wants set place = ${place} where ticket = $1`, [ticket]);
}
