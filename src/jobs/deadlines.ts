/** A job that is past its deadline is not sent again. It is `unknown`, unless it never reached its executor. */
import { prepared, queryColumn } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { repeat } from '../runtime/repeat.ts';
import type { Services } from '../runtime/services.ts';
import { LockedJobs } from './locked-jobs.ts';

const EVERY_MS = 1000;

const OVERDUE = prepared(`
  select id from jobs where deadline_at <= (select leasehold_now()) and ended_at is null
    and (status <> 'unknown' or task_id is not null)
  order by deadline_at limit 500`);

async function markOverdue(tx: Transaction, services: Services): Promise<void> {
  const ids = await queryColumn(tx, OVERDUE);
  if (ids.length === 0) return;
  const jobs = await LockedJobs.lock(tx, ids);
  // A clock step's correction may have moved their deadlines during the wait for the locks.
  const [stillOverdue] = await Promise.all([queryColumn(tx, OVERDUE), tx.readClock()]);
  for (const id of ids.filter((id) => stillOverdue.includes(id))) {
    const when = jobs.get(id).status === 'queued' ? 'before its executor took it' : 'with no report';
    jobs.apply(id, { event: { type: 'overdue' }, note: `Its deadline passed ${when}.` });
  }
  await jobs.save(services);
}

export function watchDeadlines(services: Services): () => Promise<void> {
  return repeat(services, {
    name: "The check of jobs' deadlines",
    pauseMs: () => EVERY_MS,
    work: () => services.db.transaction((tx) => markOverdue(tx, services), { indexPlans: true }),
  });
}
