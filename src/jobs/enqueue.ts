/** Stores new jobs: their rows, the pins on their keys and their tasks, in the caller's transaction. */

import { randomUUID } from 'node:crypto';
import { rfc3339 } from '../basics/time.ts';
import { columns, prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { addPins } from '../leases/pins.ts';
import { addTasks } from '../tasks/tasks.ts';
import type { CheckedClaim } from './claims.ts';

export interface AcceptedJob extends CheckedClaim {
  readonly jobId: string;
  readonly executorId: string;
  readonly userId: string;
  /** JSON. */
  readonly payload: string;
  readonly deadlineSeconds?: number;
}

const INSERT = prepared(`
  insert into jobs (id, executor_id, user_id, run_id, lineage_id, payload, task_id, fences, deadline_at, created_at)
  select *, from_epoch_ms($10) from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[],
    $7::uuid[], $8::jsonb[], $9::timestamptz[])`);

/** The jobs' lease rows must be locked. */
export async function enqueue(tx: Transaction, jobs: readonly AcceptedJob[], now: number): Promise<void> {
  if (jobs.length === 0) return;
  const tasks = jobs.map((job) => ({ id: randomUUID(), recipientId: job.executorId, subjectId: job.jobId }));
  tx.send(INSERT, [
    ...columns(jobs, ['jobId', 'executorId', 'userId', 'runId', 'lineageId', 'payload']),
    tasks.map(({ id }) => id),
    jobs.map(({ fences }) => JSON.stringify(fences)),
    jobs.map(({ deadlineSeconds }) => (deadlineSeconds ? rfc3339(now + deadlineSeconds * 1000) : null)),
    now,
  ]);
  // A licence seat never waits for jobs, so a job on one pins nothing.
  const pins = jobs.flatMap(({ jobId, lineageId: holder, fences }) =>
    holder === null ? [] : fences.map(({ key, token }) => ({ key, jobId, holder, generation: token })),
  );
  addPins(tx, pins);
  await addTasks(tx, tasks);
}
