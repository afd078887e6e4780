/** An authorization's status is what staff set or else what its order says. A pool's seat has its own, from the pool's size. */

import type { Lease } from '../../../machines/lease/lease.ts';
import { lockInOrder } from '../../db/locks.ts';
import type { Transaction } from '../../db/transaction.ts';
import { lockLeases } from '../../leases/rows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { announce } from '../../webhooks/announce.ts';
import { revokeSeats } from '../seats/revoke.ts';
import type { StoredStatus } from './entitlements.ts';

const READ_OUTDATED = `
  select due as status, array_agg(id)::text[] as ids from (
    select id, status, coalesce(staff_status, (
      select case when c.surplus and i.status = 'active' then 'cancelled' else i.status end
      from codes c join order_items i using (order_id, item_id) where c.authorization_id = a.id
    ), 'active') as due
    from authorizations a where id = any($1)
  ) each where due <> status group by due`;

/** The seats' locks order a change with their heartbeats. */
export async function lockAuthorizations(tx: Transaction, ids: string[]): Promise<Lease[]> {
  const leases = await lockLeases(tx, ids);
  lockInOrder(tx, 'authorizations', 'id = any($1)', [ids]);
  return [...leases.values()];
}

/** None of them may have this status already. Restoring a status brings no revoked lease back. */
export async function setStatus(tx: Transaction, wakeups: Wakeups, ids: string[], status: StoredStatus): Promise<void> {
  const leases = await lockAuthorizations(tx, ids);
  tx.send('update authorizations set status = $2 where id = any($1)', [ids, status]);
  if (status === 'active') return;
  announce(tx, 'authorization.revoked', ids, { status });
  revokeSeats(tx, wakeups, leases);
}

/** The authorizations must be locked. */
export async function refreshStatuses(tx: Transaction, wakeups: Wakeups, ids: string[]): Promise<void> {
  for (const due of await tx.query<{ status: StoredStatus; ids: string[] }>(READ_OUTDATED, [ids])) {
    await setStatus(tx, wakeups, due.ids, due.status);
  }
}
