import { prepared, type Sql } from './sql.ts';

/** The first key of every advisory lock, by what it stands for. */
export const LOCK_CLASS = {
  /** Shared by each connection of a running process, and taken alone by a migration. */
  schema: 0x4c480001,
  named: 0x4c480002,
} as const;

export const LOCK_NAME = prepared(`select pg_advisory_xact_lock(${LOCK_CLASS.named}, hashtext($1))`);

/** Makes transactions that name the same thing take turns. Later statements see what the previous one committed. */
export async function lockName(tx: Sql, name: string): Promise<void> {
  await tx.query(LOCK_NAME, [name]);
}
