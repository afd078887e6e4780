/** Records transfers, revocations and write-offs for the timeline. Triggers record unbindings and changes of status. */
import type { Lease } from '../../../machines/lease/lease.ts';
import { columns, prepared } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';

const RECORD_TRANSFER = prepared(`
  insert into seat_events (authorization_id, generation, at, kind, device_hash)
  values ($1, $2, from_epoch_ms($3), 'transfer', $4)`);

const RECORD_REVOCATIONS = prepared(`
  insert into seat_events (authorization_id, generation, kind, device_hash)
  select key, generation, 'revoked', origin
  from unnest($1::text[], $2::bigint[], $3::text[], $4::float8[]) lease (key, generation, origin, expires_at)
  where from_epoch_ms(expires_at) > leasehold_now()`);

export function recordTransfer(tx: Transaction, lease: Lease, now: number): void {
  tx.send(RECORD_TRANSFER, [lease.key, lease.generation, now, lease.transferTarget]);
}

/** Only those whose window is still open, since no other holder notices. */
export function recordRevocations(tx: Transaction, leases: readonly Lease[]): void {
  if (leases.length > 0) tx.send(RECORD_REVOCATIONS, columns(leases, ['key', 'generation', 'origin', 'expiresAt']));
}

export function recordWriteOff(tx: Transaction, lease: Lease, reason: string): void {
  tx.send(
    `insert into seat_events (authorization_id, generation, kind, device_hash, reason) values ($1, $2, 'written_off', $3, $4)`,
    [lease.key, lease.generation, lease.origin, reason],
  );
}
