import { prepared } from './sql.ts';
import type { Transaction } from './transaction.ts';

/** The first key of every advisory lock, by what it stands for. */
export const LOCK_CLASS = {
  /** Shared by each connection of a running process, and taken alone by a migration. */
  schema: 0x4c480001,
  named: 0x4c480002,
  /** A row of the table `locks`, whether or not it exists. */
  lockRow: 0x4c480022,
} as const;

const LOCK_NAME = prepared(`select pg_advisory_xact_lock(${LOCK_CLASS.named}, hashtext($1))`);

/** Makes transactions that name the same thing take turns. Later statements wait for the lock. */
export function lockName(tx: Transaction, name: string): void {
  tx.send(LOCK_NAME, [name]);
}

/**
 * Call it before a statement that changes several rows of a table. An update or a cascade locks rows in whatever order its
 * plan finds them, so two of them could each hold a row that the other needs.
 */
export function lockInOrder(tx: Transaction, table: string, condition: string, values: unknown[]): void {
  tx.send(
    `select count(*) from (select from ${table} where ${condition} order by id for no key update) locked`,
    values,
  );
}
