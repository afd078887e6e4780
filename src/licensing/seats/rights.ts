/** What an authorization allows, and the checks that come before its lease is read. */

import { isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { prepared, type Sql } from '../../db/sql.ts';
import type { Caller } from '../../http/caller.ts';
import { LONGEST_TTL_SECONDS } from '../../settings/settings.ts';

export interface Right {
  readonly id: string;
  /** For a pool's seat, the member who was last granted it. */
  readonly userId: string | null;
  readonly applicationId: string;
  readonly poolId: string | null;
  readonly hasSeat: boolean;
  /** Its status is `active`. It may have ended. */
  readonly enabled: boolean;
  readonly maxDevices: number;
  /** With its grace, unless it lies further ahead than was asked about. */
  readonly endsAt: number | null;
  /** The database's time when this was read. */
  readonly now: number;
}

// The product's grace is looked up only near the end, so that an ordinary heartbeat does not pay for it.
const READ_RIGHTS = prepared(`
  with clock as materialized (select now, now + make_interval(secs => $2) as horizon from leasehold_now() now)
  select id, user_id as "userId", application_id as "applicationId", pool_id as "poolId", auth_type = 'device' as "hasSeat",
    status = 'active' as enabled, max_devices as "maxDevices", epoch_ms(now) as now,
    epoch_ms(case when expires_at < horizon then grace_end(product_id, expires_at, trial) else expires_at end) as "endsAt"
  from clock, authorizations where id = any($1)`);

/** Issue it after the statement that locks the seats, so that its time is from after the wait. */
export async function readRights(
  sql: Sql,
  ids: string[],
  aheadSeconds = LONGEST_TTL_SECONDS,
): Promise<Map<string, Right>> {
  const rights = new Map<string, Right>();
  for (const right of await sql.query<Right>(READ_RIGHTS, [ids, aheadSeconds])) rights.set(right.id, right);
  return rights;
}

export async function readRight(sql: Sql, id: string): Promise<Right | undefined> {
  return (await readRights(sql, [id])).get(id);
}

export const hasEnded = ({ endsAt }: Pick<Right, 'endsAt'>, now: number): boolean => endsAt !== null && now >= endsAt;

export const isActive = (right: Right | undefined): boolean => right?.enabled === true && !hasEnded(right, right.now);

/** A renewal mends this refusal, so a program may wait for one. */
export const LAPSED: Refusal = refuse('authorization_inactive', { reason: 'expired' });

/** No window outlasts its authorization. */
export function deadlineFor(now: number, seconds: number, endsAt: number | null): number {
  return Math.min(now + seconds * 1000, endsAt ?? Number.POSITIVE_INFINITY);
}

export function refusePoolSeat(): Refusal {
  return refuse('unsupported_authorization_type', {
    detail: "A pool's seat has no bindings, and cannot be transferred or acquired by its own id.",
    fix: 'Acquire with pool_id.',
  });
}

export function checkOwnSeat(caller: Caller, right: Right | undefined): Outcome<Right> {
  if (right?.userId !== caller.userId || right.applicationId !== caller.applicationId) {
    return refuse('authorization_not_found');
  }
  return right.hasSeat ? right : refuse('unsupported_authorization_type');
}

export function checkUsableSeat(caller: Caller, found: Right | undefined): Outcome<Right> {
  const right = checkOwnSeat(caller, found);
  if (isRefusal(right) || isActive(right)) return right;
  return right.enabled ? LAPSED : refuse('authorization_inactive');
}
