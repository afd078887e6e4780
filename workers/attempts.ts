/** The two commits around each send: the one that starts the attempt, and the one that records what came of it. */
import { Batcher, LOCKED } from '../src/db/batcher.ts';
import { columns, prepared, type Sql } from '../src/db/sql.ts';
import { type Fence, fencedBatcher } from '../src/jobs/fences.ts';
import { type JobChange, type JobRow, LockedJobs } from '../src/jobs/locked-jobs.ts';
import { LEASEHOLD_USER_ID } from '../src/reservations/own-user.ts';
import type { Services } from '../src/runtime/services.ts';
import type { Task } from '../src/tasks/tasks.ts';
import { SIGNING_SECRETS } from '../src/webhooks/recipients.ts';

/** All that sending a job takes. */
export interface OutgoingJob {
  readonly id: string;
  readonly fences: Fence[];
  /** JSON. */
  readonly payload: string;
  readonly url: string;
  readonly secrets: string[];
  readonly reportKey: string;
  readonly fromLeasehold: boolean;
}

type DueAttempt = Pick<OutgoingJob, 'fences'> & { readonly task: Task };

interface StartedAttempt {
  readonly attempt: number;
  /** The database's time at the fence check. */
  readonly at: number;
}

const READ_OUTGOING = prepared(`
  select j.id, j.fences, j.payload, e.url, ${SIGNING_SECRETS} as secrets, e.report_key as "reportKey",
    j.user_id = '${LEASEHOLD_USER_ID}' as "fromLeasehold"
  from jobs j, lateral (select * from executors where id = j.executor_id limit 1) e where j.id = any($1)`);

/** Payloads can be large, so they are read before any lock is taken. */
export async function readOutgoingJobs(sql: Sql, tasks: readonly Task[]): Promise<Map<string, OutgoingJob>> {
  const jobs = await sql.query<OutgoingJob>(READ_OUTGOING, columns(tasks, ['subjectId']));
  return new Map(jobs.map((job) => [job.id, job]));
}

/** Gives the attempt once the job is committed as `unknown`, or null when it must not be sent. */
export function attemptStarter(services: Services): Batcher<DueAttempt, StartedAttempt | null> {
  return fencedBatcher<DueAttempt, StartedAttempt | null>(services.jobDb, {
    maxPending: Number.POSITIVE_INFINITY,
    keysOf: ({ fences }) => fences.map(({ key }) => key),
    async serve(tx, locking, batch) {
      const jobIds = batch.map(({ task }) => task.subjectId);
      const [rows, jobs] = await Promise.all([locking, LockedJobs.lock(tx, jobIds)]);
      const attempts = batch.map(({ task, fences }) => {
        if (jobs.get(task.subjectId).taskId !== task.id) return null;
        if (fences.some(({ key }) => rows.isBusy(key))) return LOCKED;
        const lost = fences.find((fence) => !rows.holds(fence));
        const nextStep = jobs.apply(task.subjectId, {
          event: { type: 'attempt', leaseHolds: !lost },
          note: lost && `The lease on ${lost.key} has gone.`,
        });
        return nextStep === 'send' ? { attempt: jobs.get(task.subjectId).attempts, at: rows.now } : null;
      });
      await jobs.save(services);
      return attempts;
    },
  });
}

/** Recording the same change twice changes nothing, so a commit that may have failed can be tried again. */
export function attemptRecorder(services: Services): Batcher<JobChange & { jobId: string }, JobRow> {
  return new Batcher({
    maxPending: Number.POSITIVE_INFINITY,
    run: (batch) =>
      services.jobDb.transaction(async (tx) => {
        const jobIds = batch.map(({ jobId }) => jobId);
        const jobs = await LockedJobs.lock(tx, jobIds);
        for (const change of batch) jobs.apply(change.jobId, change);
        await jobs.save(services);
        return jobIds.map((jobId) => jobs.get(jobId));
      }),
  });
}
