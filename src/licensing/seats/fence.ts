import type { Lease } from '../../../machines/lease/lease.ts';
import { decide } from '../../../machines/lease/machine.ts';
import { prepared, type Sql } from '../../db/sql.ts';
import type { Caller } from '../../http/caller.ts';
import { readLeases } from '../../leases/rows.ts';
import { rfc3339 } from '../../time.ts';
import { readRights } from './rights.ts';

const READ_ENABLED = prepared(`
  select a.id from authorizations a join users u on u.id = a.user_id join applications p on p.id = a.application_id
  where a.id = any($1) and not u.disabled and not p.disabled`);

/** Whether a generation of a seat may act now. Given an application, the seat must also be that application's. */
export type SeatFence = (lease: Lease, generation: number, applicationId?: string | null) => boolean;

/** Reads what the fence check needs besides the lease rows. Issue it after the statement that reads or locks those. */
export async function readSeatFence(sql: Sql, authorizationIds: string[]): Promise<SeatFence> {
  const [rights, enabledRows] = await Promise.all([
    readRights(sql, authorizationIds),
    sql.query<{ id: string }>(READ_ENABLED, [authorizationIds]),
  ]);
  const enabled = new Set(enabledRows.map(({ id }) => id));
  return (lease, generation, applicationId) => {
    const right = rights.get(lease.key);
    if (!right?.active || !enabled.has(right.id) || (applicationId && applicationId !== right.applicationId))
      return false;
    return !decide(lease, { type: 'fence', generation, now: right.now }).refusal;
  };
}

export async function checkFence(
  sql: Sql,
  caller: Caller,
  { authorization_id, generation }: { authorization_id: string; generation: number },
): Promise<{ valid: boolean; expires_at: string | null }> {
  const [leases, passes] = await Promise.all([
    readLeases(sql, [authorization_id]),
    readSeatFence(sql, [authorization_id]),
  ]);
  const lease = leases.get(authorization_id);
  if (!lease || !passes(lease, generation, caller.applicationId)) return { valid: false, expires_at: null };
  return { valid: true, expires_at: rfc3339(lease.expiresAt) };
}
