/** A product's `max_transfers` bounds how many devices can take turns on one licence. Moves between bound devices are free. */
import { type Refusal, refuse } from '../../basics/refusals.ts';
import { rfc3339 } from '../../basics/time.ts';
import { queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';

/** `blockedUntil` is infinite where the product allows no transfer at all. */
export function transferLimitReached(blockedUntil: number): Refusal {
  return refuse('transfer_limit_reached', {
    detail: 'This licence has moved to other devices as often as it may.',
    fix: 'Use a device that is bound, or ask support.',
    retry_after: Number.isFinite(blockedUntil) ? rfc3339(blockedUntil) : undefined,
  });
}

/** The seat's lease row must be locked. */
export async function refuseIfTransfersUsed(tx: Transaction, id: string): Promise<Refusal | undefined> {
  const { until } = await queryOne<{ until: number | null }>(
    tx,
    'select epoch_ms(transfers_blocked_until($1)) as until',
    [id],
  );
  return until === null ? undefined : transferLimitReached(until);
}

export function resetTransfers(tx: Transaction, id: string): void {
  tx.send(
    `update authorizations set transfers_after = (select coalesce(max(position), 0) from seat_events where authorization_id = $1)
     where id = $1`,
    [id],
  );
}
