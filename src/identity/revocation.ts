import type { Transaction } from '../db/transaction.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';

/**
 * Call it in every transaction that takes rights from a user or an application. Its answer then waits for the
 * transactions in flight, and long polls that subscribed to that id look again.
 */
export function accessRevoked(tx: Transaction, wakeups: Wakeups, userOrApplicationId: string): void {
  tx.revokesAccess = true;
  tx.afterCommit(() => wakeups.publish(userOrApplicationId));
}
