/** What each server does every second. No decision waits for it: a deadline counts from the moment that it passes. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Transaction } from '../../db/transaction.ts';
import type { Services } from '../../runtime/services.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { lapseWaiters, wakeFirstInLine } from './queue.ts';

const EVERY_MS = 1000;
const MARK = 'marked_at = at, marked_in_real_time = clock_timestamp() from leasehold_now() at';

async function removeExpired(tx: Transaction, wakeups: Wakeups): Promise<void> {
  const [expired, stopped] = await Promise.all([
    tx.query<{ key: string }>(
      `delete from holdings where key = any(array(
         select key from holdings where until <= (select leasehold_now())
         order by until limit 5000 for update skip locked))
       returning key`,
    ),
    tx.query<{ key: string }>(
      `delete from stops where key = any(array(
         select key from stops where until <= (select leasehold_now()) order by until limit 5000 for update skip locked))
       returning key`,
    ),
    lapseWaiters(tx, wakeups),
    tx.readClock(),
  ]);
  const keys = [...expired, ...stopped].map(({ key }) => key);
  wakeFirstInLine(tx, wakeups, keys);
}

/** Runs until the process begins to stop. Resolves to a function that waits for its end. */
export async function startUpkeep({ db, wakeups, log, stopping }: Services): Promise<() => Promise<void>> {
  // The time since the last mark is left out: as far as this server knows, none was up.
  await db.query(`update uptime set ${MARK}`);
  const loop = async (): Promise<void> => {
    while (await sleep(EVERY_MS, true, { signal: stopping, ref: false }).catch(() => false)) {
      try {
        await db.query(`update uptime set served_ms = served_by(uptime, at), ${MARK}`);
        await db.transaction((tx) => removeExpired(tx, wakeups), { indexPlans: true });
      } catch (error) {
        log.warn({ err: error }, 'The upkeep of the queue failed, and will be tried again');
      }
    }
  };
  const ended = loop();
  return () => ended;
}
