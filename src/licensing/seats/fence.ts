import type { Claim, Lease } from '../../../machines/lease/lease.ts';
import { decide } from '../../../machines/lease/machine.ts';
import { prepared, queryColumn, type Sql } from '../../db/sql.ts';
import { isActive, readRights } from './rights.ts';

const READ_ENABLED = prepared(`
  select id from authorizations a
  where id = any($1) and (select not disabled from users where id = a.user_id)
    and (select not disabled from applications where id = a.application_id)`);

/** Whether the claim's holder may act on the seat now. Given an application, the seat must also be that application's. */
type SeatFence = (lease: Lease, claim: Claim, applicationId?: string | null) => boolean;

/** Reads what the fence check needs besides the lease rows. Issue it after the statement that reads or locks those. */
export async function readSeatFence(sql: Sql, authorizationIds: string[]): Promise<SeatFence> {
  const [rights, enabledIds] = await Promise.all([
    readRights(sql, authorizationIds),
    queryColumn(sql, READ_ENABLED, [authorizationIds]),
  ]);
  const enabled = new Set(enabledIds);
  return (lease, claim, applicationId) => {
    const right = rights.get(lease.key);
    if (
      !right ||
      !isActive(right) ||
      !enabled.has(right.id) ||
      (applicationId && applicationId !== right.applicationId)
    )
      return false;
    return !decide(lease, { ...claim, type: 'fence', now: right.now }).refusal;
  };
}
