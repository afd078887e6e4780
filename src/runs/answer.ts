import Type, { type Static } from 'typebox';
import { BedReport } from '../beds/actions/action.ts';
import { recordedCall } from '../beds/actions/actions.ts';
import type { Inventories } from '../beds/inventory/versions.ts';
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { readPositions } from '../reservations/queue/position.ts';
import { lapseWaiters } from '../reservations/queue/queue.ts';
import { Run, readRun, type StoredRun } from '../reservations/runs.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';

/** A run as the API shows it. One that a bed action made has that action's report too. */
export const RunAnswer = Type.Object({ ...Run.properties, ...Type.Partial(BedReport).properties });
export type RunAnswer = Static<typeof RunAnswer>;

export interface RunServices {
  readonly wakeups: Wakeups;
  readonly inventories: Inventories;
}

/** `known` is the run's position, if that has been read already. */
export async function answerWith(
  sql: Sql,
  { inventories }: RunServices,
  stored: StoredRun,
  known?: number,
): Promise<RunAnswer> {
  const { userId, spaces, terms, ...record } = stored;
  const run =
    record.status === 'waiting'
      ? { ...record, position: known ?? (await readPositions(sql, [record.run_id])).get(record.run_id) }
      : record;
  if (!run.action) return run;
  const { action, input } = await recordedCall(sql, inventories, run.action);
  return { ...run, ...action.report(input, run) };
}

/** A lapse is stored before it is shown, so a run that was seen to lapse never waits again. */
export async function readSettledRun(tx: Transaction, wakeups: Wakeups, runId: string): Promise<StoredRun> {
  const [, run] = await Promise.all([lapseWaiters(tx, wakeups, runId), readRun(tx, runId)]);
  return run;
}
