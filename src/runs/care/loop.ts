/**
 * Cleans up, checks and reclaims beds. Every server does this, and the lock on the beds' space makes them take turns.
 *
 * The promise: a bed with a `cleanup` is closed in the transaction that frees it, so no holder comes before that job
 * however late this runs. Each step is one transaction, and is found again after a crash.
 */
import type { Outcome } from '../../basics/refusals.ts';
import { BED_SPACE, bedOf } from '../../beds/inventory/bed-keys.ts';
import { latestVersion } from '../../beds/inventory/versions.ts';
import type { Transaction } from '../../db/transaction.ts';
import { lockSpaces } from '../../reservations/keys/spaces.ts';
import { CARE_DUE } from '../../reservations/own-user.ts';
import { repeat } from '../../runtime/repeat.ts';
import type { Services } from '../../runtime/services.ts';
import type { RunServices } from '../answer.ts';
import { readDue } from './due.ts';
import { beginCare, concludeCare } from './jobs.ts';
import { reclaim } from './reclaim.ts';

const EVERY_MS = 1000;
const INDEX_PLANS = { indexPlans: true };

async function lookAfter(tx: Transaction, services: RunServices, prefix: string): Promise<Outcome<unknown>> {
  lockSpaces(tx, [BED_SPACE]);
  const [[due], version] = await Promise.all([readDue(tx, prefix), latestVersion(tx), tx.readClock()]);
  if (!due) return undefined;
  if (due.step === 'reclaim') return reclaim(tx, services, prefix);
  if (due.step === 'conclude') return concludeCare(tx, services, prefix);
  const { beds } = await services.inventories.read(tx, version);
  return beginCare(tx, services, prefix, beds.get(bedOf(prefix) ?? ''), due.step);
}

export function startBedCare(services: Services, runServices: RunServices): () => Promise<void> {
  const { db, log, stopping } = services;
  return repeat(services, {
    name: 'Looking after beds',
    topics: [CARE_DUE],
    pauseMs: () => EVERY_MS,
    async work() {
      for (const { prefix } of await db.transaction(readDue, INDEX_PLANS)) {
        if (stopping.aborted) return;
        // One bed's fault must not keep the others waiting.
        await db
          .transaction((tx) => lookAfter(tx, runServices, prefix), INDEX_PLANS)
          .catch((error) => log.warn({ err: error, prefix }, 'Looking after a bed failed, and will be tried again'));
      }
    },
  });
}
