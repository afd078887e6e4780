/** The devices on which an authorization may run. Every change holds the lock on the seat's lease row. */

import Type, { type Static } from 'typebox';
import { isWindowOpen } from '../../../machines/lease/lease.ts';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { rfc3339 } from '../../basics/time.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryColumn, queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { refuseUnlessCustomer } from '../../identity/support.ts';
import { lockLeases, readLeases } from '../../leases/rows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { type Device, hashId } from '../seats/requests.ts';
import { revokeSeats } from '../seats/revoke.ts';
import { checkUsableSeat, type Right, readRight, refusePoolSeat } from '../seats/rights.ts';
import { refuseIfTransfersUsed } from './transfer-limit.ts';

export const Binding = Type.Object({
  binding_id: Id,
  device_name: Nullable(Type.String()),
  last_used_at: Time,
  running: Type.Boolean(),
});
export type Binding = Static<typeof Binding>;

export async function bindDevice(
  tx: Transaction,
  caller: Caller,
  device: Device,
): Promise<Outcome<{ binding_id: string }>> {
  const { authorization_id, device_id, device_name } = device;
  const values = [authorization_id, hashId(device_id)];
  const [, found, { count, bound }] = await Promise.all([
    lockLeases(tx, [authorization_id]),
    readRight(tx, authorization_id),
    queryOne<{ count: number; bound: boolean | null }>(
      tx,
      'select count(*), bool_or(device_hash = $2) as bound from bindings where authorization_id = $1',
      values,
    ),
  ]);
  const right = checkUsableSeat(caller, found);
  if (isRefusal(right)) return right;
  if (right.poolId) return refusePoolSeat();
  if (!bound && count >= right.maxDevices) return refuse('binding_limit_reached');
  return queryOne(
    tx,
    `insert into bindings (authorization_id, device_hash, device_id, device_name, last_used_at)
     values ($1, $2, $3, $4, leasehold_now())
     on conflict (authorization_id, device_hash) do update
       set device_name = coalesce(case when not bindings.renamed then $4 end, bindings.device_name)
     returning id as binding_id`,
    [...values, device_id, device_name],
  );
}

/** `check` refuses a seat that the caller may not see. */
export async function listBindings(
  tx: Transaction,
  authorization_id: string,
  query: PageRequest,
  check: (found: Right | undefined) => Outcome<Right>,
): Promise<Outcome<Page<Binding>>> {
  const [found, leases, page] = await Promise.all([
    readRight(tx, authorization_id),
    readLeases(tx, [authorization_id]),
    readPage<Omit<Binding, 'running'> & { device_hash: string }>(
      tx,
      {
        select: 'select id as binding_id, device_name, last_used_at, device_hash from bindings',
        where: { 'authorization_id = ?': authorization_id },
        orderBy: 'id',
      },
      query,
    ),
  ]);
  const right = check(found);
  if (isRefusal(right)) return right;
  if (right.poolId) return refusePoolSeat();
  const lease = leases.get(authorization_id);
  const rows = page.rows.map(({ device_hash, ...binding }) => {
    if (lease?.origin !== device_hash) return { ...binding, running: false };
    // A heartbeat writes the lease row alone, so that is where the latest holder's last use is.
    const last_used_at = rfc3339(Math.max(lease.seenAt ?? 0, Date.parse(binding.last_used_at)));
    return { ...binding, last_used_at, running: lease.holder !== null && isWindowOpen(lease, right.now) };
  });
  return { ...page, rows };
}

export async function unbindDevice(
  tx: Transaction,
  wakeups: Wakeups,
  caller: Caller,
  bindingId: string,
): Promise<Outcome<object>> {
  const [own] = await tx.query<{ id: string }>(
    `select a.id from bindings b join authorizations a on a.id = b.authorization_id
     where b.id = $1 and a.user_id = $2 and a.application_id = $3`,
    [bindingId, caller.userId, caller.applicationId],
  );
  if (!own) return refuse('binding_not_found');
  const [leases, limited, [deleted]] = await Promise.all([
    lockLeases(tx, [own.id]),
    refuseIfTransfersUsed(tx, own.id),
    tx.query<{ device_hash: string }>('delete from bindings where id = $1 returning device_hash', [bindingId]),
  ]);
  if (!deleted) return refuse('binding_not_found');
  if (limited) return limited;
  revokeSeats(tx, wakeups, [...leases.values()], deleted.device_hash);
  return {};
}

/** No limit on transfers stops staff. */
export async function unbindAsStaff(
  tx: Transaction,
  wakeups: Wakeups,
  caller: Caller,
  bindingId: string,
): Promise<Outcome<{ authorization_id: string; user_id: string | null }>> {
  const seats = await queryColumn(tx, 'select authorization_id from bindings where id = $1', [bindingId]);
  const [leases, [deleted]] = await Promise.all([
    lockLeases(tx, seats),
    tx.query<{ authorization_id: string; user_id: string | null; device_hash: string }>(
      `delete from bindings b using authorizations a where b.id = $1 and a.id = b.authorization_id
       returning authorization_id, user_id, device_hash`,
      [bindingId],
    ),
  ]);
  if (!deleted) return refuse('binding_not_found', { detail: 'There is no such binding.' });
  const { device_hash, ...owner } = deleted;
  const forbidden = await refuseUnlessCustomer(tx, caller, owner.user_id);
  if (forbidden) return forbidden;
  revokeSeats(tx, wakeups, [...leases.values()], device_hash);
  return owner;
}
