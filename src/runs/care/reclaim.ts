import type { Outcome } from '../../basics/refusals.ts';
import { prepared } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { lockLeases } from '../../leases/rows.ts';
import type { RunServices } from '../answer.ts';
import { RECLAIMABLE } from './due.ts';
import { startOwnRun } from './own-runs.ts';

const READ = prepared(
  `select key, origin as run, reclaim_seconds as seconds ${RECLAIMABLE} and prefix = $1 order by key`,
);

/** Force-releases the keys of one silent holder of a bed. */
export async function reclaim(tx: Transaction, services: RunServices, prefix: string): Promise<Outcome<unknown>> {
  const read = (): Promise<{ key: string; run: string; seconds: number }[]> => tx.query(READ, [prefix]);
  // A check-in takes only the rows' locks, so the silence is read again under them.
  const locked = await lockLeases(
    tx,
    (await read()).map(({ key }) => key),
  );
  const silent = (await read()).filter(({ key }) => locked.has(key));
  const [first] = silent;
  if (!first) return undefined;
  const keys = silent.filter(({ run }) => run === first.run).map(({ key }) => key);
  // The holder agreed to have stopped by now, so the keys need not drain.
  tx.send('update holdings set stop_seconds = 0 where key = any($1)', [keys]);
  const reason = `It was silent for the bed's reclaim_after, ${first.seconds} s.`;
  return startOwnRun(tx, services, { requests: [{ op: 'force_release', keys, reason, expected_run: first.run }] });
}
