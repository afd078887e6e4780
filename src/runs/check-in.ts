import { decide } from '../../machines/lease/machine.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { readClock } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import { lockLeases, saveLeases } from '../leases/rows.ts';
import { readKeysOfLineage } from '../reservations/context/rows.ts';
import { findOwnRun } from '../reservations/runs.ts';

/** Gives the keys that the run's lineage still holds. It changes no holder, so it needs the rows' locks alone. */
export async function checkIn(tx: Transaction, caller: Caller, runId: string): Promise<Outcome<{ keys: string[] }>> {
  const run = await findOwnRun(tx, caller, runId);
  if (isRefusal(run)) return run;
  const [leases, now] = await Promise.all([lockLeases(tx, await readKeysOfLineage(tx, run.lineageId)), readClock(tx)]);
  const seen = [...leases.values()]
    .map((lease) => decide(lease, { type: 'key.checkIn', holder: run.lineageId, now }))
    .filter(({ accepted }) => accepted)
    .map(({ lease }) => lease);
  saveLeases(tx, seen);
  return { keys: seen.map(({ key }) => key) };
}
