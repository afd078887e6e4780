import type { Lease } from '../../../machines/lease/lease.ts';
import { decide } from '../../../machines/lease/machine.ts';
import { prepared, type Sql } from '../../db/sql.ts';
import { readRights } from './rights.ts';

// Subqueries, not joins, which leaves the planner no way in but the seat's id.
const READ_ENABLED = prepared(`
  select id from authorizations a
  where id = any($1) and (select not disabled from users where id = a.user_id)
    and (select not disabled from applications where id = a.application_id)`);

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
