/** What each server does every second. No decision waits for it: a deadline counts from the moment that it passes. */

import type { Transaction } from '../../db/transaction.ts';
import { repeat } from '../../runtime/repeat.ts';
import type { Services } from '../../runtime/services.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { announceSilences } from '../announcements.ts';
import { lapseWaiters } from './queue.ts';
import { wakeFirstInLine } from './wake.ts';

const EVERY_MS = 1000;

/** The row is locked first, since a time that was read before waiting for a clock step's correction would undo it. */
async function markUptime(tx: Transaction, servedMs: string): Promise<void> {
  tx.send('select from uptime for update');
  tx.send(`
    update uptime set served_ms = ${servedMs}, marked_at = at, marked_in_real_time = clock_timestamp()
    from leasehold_now() at`);
}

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
  ]);
  const keys = [...expired, ...stopped].map(({ key }) => key);
  wakeFirstInLine(tx, wakeups, keys);
}

/** Runs until the process begins to stop. Resolves to a function that waits for its end. */
export async function startUpkeep(services: Services): Promise<() => Promise<void>> {
  const { db, wakeups } = services;
  // The time since the last mark is left out: as far as this server knows, none was up.
  await db.transaction((tx) => markUptime(tx, 'served_ms'));
  return repeat(services, {
    name: 'The upkeep of the queue',
    pauseMs: () => EVERY_MS,
    async work() {
      await db.transaction((tx) => markUptime(tx, 'served_by(uptime, at)'));
      await db.transaction((tx) => Promise.all([removeExpired(tx, wakeups), announceSilences(tx), tx.readClock()]), {
        indexPlans: true,
      });
    },
  });
}
