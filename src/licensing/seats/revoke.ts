import type { Lease } from '../../../machines/lease/lease.ts';
import { decide } from '../../../machines/lease/machine.ts';
import type { EventOf } from '../../../machines/lease/rule.ts';
import type { Transaction } from '../../db/transaction.ts';
import { saveLeases } from '../../leases/rows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { announce } from '../../webhooks/announce.ts';
import { recordRevocations } from '../timeline/events.ts';

/** Stops the renewal of locked seats, or of one device's lease on them. Their windows stay open. */
export function revokeSeats(tx: Transaction, wakeups: Wakeups, leases: Lease[], device?: string): void {
  applyRevocation(tx, wakeups, leases, { type: 'seat.revoke', device });
}

export function applyRevocation(
  tx: Transaction,
  wakeups: Wakeups,
  leases: Lease[],
  event: EventOf<'seat.revoke' | 'seat.writeOff'>,
): void {
  const decisions = leases.map((lease) => decide(lease, event));
  const revoked = decisions.filter(({ accepted }) => accepted === 'revoked').map(({ lease }) => lease);
  const revokedBefore = new Set(leases.filter((lease) => lease.revoked).map(({ key }) => key));
  saveLeases(tx, revoked);
  const newlyRevoked = revoked.filter(({ key }) => !revokedBefore.has(key));
  recordRevocations(tx, newlyRevoked);
  announce(
    tx,
    'seat.revoked',
    newlyRevoked.map(({ key }) => key),
  );
  tx.afterCommit(() => {
    for (const { key } of leases) wakeups.publish(key);
  });
}
