/**
 * A holder that runs a command says so when it checks in, with the time that the command needs to stop. If the lease then
 * ends in any way, the key drains until the holder says that the command has stopped, or that time has passed.
 */
import { columns, prepared, queryColumn } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { isRunningCommand } from './context/views.ts';
import { wakeFirstInLine } from './queue/wake.ts';
import type { Changes } from './rules/changes.ts';

export const MAX_STOP_SECONDS = 70;

const BEGIN = prepared(`
  insert into stops select key, run, (select user_id from runs where id = run), from_epoch_ms($4 + 1000 * seconds)
  from unnest($1::id[], $2::id[], $3::float8[]) freed (key, run, seconds)
  on conflict (key) do update set run_id = excluded.run_id, user_id = excluded.user_id, until = excluded.until`);

const END = prepared('delete from stops where run_id = $1 returning key');

/** The former holder's check-in listens under the id of the run that took the key. */
export function beginStops(
  tx: Transaction,
  wakeups: Wakeups,
  { facts, leases }: Changes,
  freed: readonly string[],
): void {
  const former = freed.flatMap((key) => facts.held.get(key) ?? []);
  const running = former.filter(isRunningCommand);
  if (running.length > 0) tx.send(BEGIN, [...columns(running, ['key', 'run', 'stop_seconds']), facts.now]);
  const told = former.filter(({ key, stop_seconds }) => stop_seconds || leases.get(key)?.revoked);
  tx.afterCommit(() => {
    for (const run of new Set(told.map(({ run }) => run))) wakeups.publish(run);
  });
}

export async function endStops(tx: Transaction, wakeups: Wakeups, runId: string): Promise<void> {
  wakeFirstInLine(tx, wakeups, await queryColumn(tx, END, [runId]));
}
