import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import type { Action, Interpreter } from './actions.ts';
import { lapseWaiters, readPosition } from './queue.ts';
import { type Run, readRun, type StoredRun } from './runs.ts';

export type RunInterpreter<Extra extends object = object> = Interpreter<Run, Extra>;

/** What the use cases of runs need from their process. */
export interface Desk {
  readonly wakeups: Wakeups;
  readonly interpreters: readonly RunInterpreter[];
}

export function interpreterOf(
  { interpreters }: Pick<Desk, 'interpreters'>,
  { name }: Pick<Action, 'name'>,
): RunInterpreter {
  const interpreter = interpreters.find((each) => each.knows(name));
  if (!interpreter) throw new Error(`No module knows the action ${name}`);
  return interpreter;
}

/** A run as the API shows it. */
export async function answerWith(sql: Sql, desk: Desk, { userId, spaces, ...record }: StoredRun): Promise<Run> {
  const run = record.status === 'waiting' ? { ...record, position: await readPosition(sql, record.run_id) } : record;
  return run.action ? { ...run, ...(await interpreterOf(desk, run.action).describe(sql, run.action, run)) } : run;
}

/** A lapse is stored before it is shown, so a run that was seen to lapse never waits again. */
export async function readSettledRun(tx: Transaction, wakeups: Wakeups, runId: string): Promise<StoredRun> {
  const [, run] = await Promise.all([lapseWaiters(tx, wakeups, runId), readRun(tx, runId)]);
  return run;
}
