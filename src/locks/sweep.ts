/** Deletes the rows of locks that nobody uses, and keeps their highest token as the floor under all later ones. */
import type { Database } from '../db/database.ts';
import { prepared, queryOne } from '../db/sql.ts';
import { repeat } from '../runtime/repeat.ts';
import type { Services } from '../runtime/services.ts';

const EVERY_MS = 10_000;
/** For this long a repeated release is still answered as the first was. */
const IDLE_SECONDS = 10;
/** A batch that wants one of these rows waits for the statement's end. */
const ROWS_AT_ONCE = 2000;

// A batch may have read a row that is deleted here. It then inserts the row again, with a token no lower.
const DELETE_IDLE = prepared(`
  with deleted as (
    delete from locks where key = any(array(
      select key from locks
      where key > $1 and greatest(expires_at, observed_until, '-infinity')
        < (select leasehold_now() - interval '${IDLE_SECONDS} seconds')
      order by key limit ${ROWS_AT_ONCE} for update skip locked))
    returning key, generation
  ), raised as (
    update lock_floor set floor = highest from (select max(generation) as highest from deleted) _ where floor < highest
  )
  select max(key) as last from deleted`);

/** Gives the last key that it deleted. Reading the clock undoes a deletion by one that was stepped. */
function deleteIdleAfter(db: Database, key: string): Promise<string | null> {
  return db.transaction(async (tx) => {
    const [{ last }] = await Promise.all([queryOne<{ last: string | null }>(tx, DELETE_IDLE, [key]), tx.readClock()]);
    return last;
  });
}

export async function sweepLocks(db: Database, stopping?: AbortSignal): Promise<void> {
  for (let last: string | null = ''; last !== null && !stopping?.aborted; ) {
    last = await deleteIdleAfter(db, last);
  }
}

export function startSweeping(services: Services): () => Promise<void> {
  const work = (): Promise<void> => sweepLocks(services.batchDb, services.stopping);
  return repeat(services, { name: 'Deleting idle locks', pauseMs: () => EVERY_MS, work });
}
