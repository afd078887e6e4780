/** Waking waiters. A wake-up that is lost costs only time: src/runs/queue-watch.ts finds the same waiters again. */
import { prepared, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { under } from '../keys/names.ts';
import { nextForFreeKey, wantedKeys } from './order.ts';

/** The topic on which the servers learn that a waiter who does not poll may be next. */
export const DETACHED_DUE = 'detached waiter due';

export interface DueWaiter {
  readonly run_id: string;
  readonly detached: boolean;
}

const nextUnder = `
  select run_id, detached from (select $1::id as lo, $2::id as hi) range, ${wantedKeys('lo', 'hi')} wanted,
    ${nextForFreeKey('wanted.key')} next`;
const NEXT_UNDER = prepared(`select distinct * from (${nextUnder}) each`);
const NEXT_FOR = prepared(
  `select distinct run_id, detached from unnest($1::id[]) freed (key), ${nextForFreeKey('freed.key')} next`,
);
const ALL_DUE = prepared(`${nextUnder} union select run_id, detached from waiters where recheck`);

// The closure that stalled a waiter may be gone, so it counts in the queue again until its next check.
const RECHECK_UNDER = `
  update waiters set stalled = false, recheck = true
  where ticket = any(array(
    select ticket from waiters where ticket in (select ticket from wants where key >= $1 and key < $2)
    order by ticket for update))
  returning run_id, detached`;

/** A query for the waiters is not awaited, so it shares the commit's round trip. If it fails, so does the commit. */
export function wake(tx: Transaction, wakeups: Wakeups, waiters: readonly DueWaiter[] | Promise<DueWaiter[]>): void {
  const found = Promise.resolve(waiters).catch(() => []);
  tx.afterCommit(async () => {
    for (const { run_id, detached } of await found) {
      wakeups.publish(run_id);
      if (detached) wakeups.publish(DETACHED_DUE);
    }
  });
}

/** Only the first waiter for each free key is woken, so a long queue is not woken all at once. */
export function wakeFirstInLine(tx: Transaction, wakeups: Wakeups, keys: readonly string[]): void {
  if (keys.length > 0) wake(tx, wakeups, tx.query(NEXT_FOR, [keys]));
}

export function wakeFirstUnder(tx: Transaction, wakeups: Wakeups, prefix: string): void {
  const { from, to } = under(prefix);
  wake(tx, wakeups, tx.query(NEXT_UNDER, [from, to]));
}

export function wakeEveryoneUnder(tx: Transaction, wakeups: Wakeups, prefix: string): void {
  const { from, to } = under(prefix);
  wake(tx, wakeups, tx.query(RECHECK_UNDER, [from, to]));
}

/** Every waiter that should be awake now. */
export function readDueWaiters(sql: Sql): Promise<DueWaiter[]> {
  const { from, to } = under('');
  return sql.query(ALL_DUE, [from, to]);
}
