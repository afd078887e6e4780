import { prepared } from './sql.ts';
import type { Transaction } from './transaction.ts';

/** The first key of every advisory lock, by what it stands for. */
export const LOCK_CLASS = {
  /** Shared by each connection of a running process, and taken alone by a migration. */
  schema: 0x4c480001,
  named: 0x4c480002,
} as const;

const LOCK_NAME = prepared(`select pg_advisory_xact_lock(${LOCK_CLASS.named}, hashtext($1))`);

/** Makes transactions that name the same thing take turns. Later statements wait for the lock. */
export function lockName(tx: Transaction, name: string): void {
  tx.send(LOCK_NAME, [name]);
}
