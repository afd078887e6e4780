import { noteAffected } from '../audit/record.ts';
import { type Outcome, refuse } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';

/**
 * Call it in every transaction that takes rights from a user or an application. Its answer then waits for the
 * transactions in flight, and long polls that listen for that id check again.
 */
export function accessRevoked(tx: Transaction, wakeups: Wakeups, userOrApplicationId: string): void {
  tx.revokesAccess = true;
  noteAffected(tx, userOrApplicationId);
  tx.afterCommit(() => wakeups.publish(userOrApplicationId));
}

const NOT_FOUND = {
  tokens: 'token_not_found',
  sign_ins: 'sign_in_not_found',
  consents: 'consent_not_found',
  provider_links: 'link_not_found',
} as const;

/** Deletes a row that gives a user access. With `ownerId`, another user's row is not found. */
export async function revokeRow(
  tx: Transaction,
  wakeups: Wakeups,
  table: keyof typeof NOT_FOUND,
  id: string,
  ownerId?: string,
): Promise<Outcome<object>> {
  // Even "not found" waits: a retry gets that answer when the first call was cut off.
  tx.revokesAccess = true;
  // The user first, or this and the deletion of that user could each hold a row that the other needs.
  tx.send(`select from users where id = (select user_id from ${table} where id = $1) for key share`, [id]);
  const [row] = await tx.query<{ user_id: string }>(
    `delete from ${table} where id = $1 and user_id = coalesce($2, user_id) returning user_id`,
    [id, ownerId],
  );
  if (!row) return refuse(NOT_FOUND[table]);
  accessRevoked(tx, wakeups, row.user_id);
  return {};
}
