/** Every change to a submitted job goes through here, which keeps its row, its pins and its task consistent. */

import { randomUUID } from 'node:crypto';
import {
  isFinal,
  type JobEvent,
  type JobStatus,
  mayBeRunning,
  type NextStep,
  type Progress,
} from '../../machines/job/job.ts';
import { decideJob } from '../../machines/job/machine.ts';
import { columns, prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { markPins, removePins } from '../leases/pins.ts';
import { CARE_DUE, LEASEHOLD_USER_ID } from '../reservations/own-user.ts';
import { wakeFirstInLine } from '../reservations/queue/wake.ts';
import type { Services } from '../runtime/services.ts';
import { addTasks, deleteTasks, type Task } from '../tasks/tasks.ts';
import { announce } from '../webhooks/announce.ts';

const LONGEST_BACKOFF_SECONDS = 30;

export interface JobRow extends Progress {
  readonly id: string;
  readonly executorId: string;
  readonly userId: string;
  readonly status: JobStatus;
  readonly taskId: string | null;
}

/** An event, with what is recorded if the job takes it. */
export interface JobChange {
  readonly event: JobEvent;
  readonly note?: string;
  /** JSON. */
  readonly result?: string;
}

const LOCK = prepared(`
  select id, executor_id as "executorId", user_id as "userId", status, attempts, awaited, in_doubt as "inDoubt", task_id as "taskId"
  from jobs where id = any($1) order by id for no key update`);

const SAVE = prepared(`
  update jobs set status = new.status, attempts = new.attempts, awaited = new.awaited, in_doubt = new.in_doubt,
    task_id = new.task_id, note = case when new.awaited then jobs.note else new.note end, result = new.result,
    ended_at = case when new.ended then (select leasehold_now()) end
  from unnest($1::text[], $2::text[], $3::integer[], $4::boolean[], $5::boolean[], $6::uuid[], $7::text[], $8::text[],
      $9::boolean[])
    new (id, status, attempts, awaited, in_doubt, task_id, note, result, ended)
  where jobs.ctid = (select ctid from jobs where id = new.id)`);

const backoffSeconds = ({ attempts }: JobRow): number => Math.min(2 ** (attempts - 1), LONGEST_BACKOFF_SECONDS);
const taskOf = ({ id, executorId, taskId }: JobRow): Task[] =>
  taskId === null ? [] : [{ id: taskId, recipientId: executorId, subjectId: id }];

/** Some jobs, locked until the transaction ends. */
export class LockedJobs {
  readonly #tx: Transaction;
  readonly #loaded: Map<string, JobRow>;
  readonly #changed = new Map<string, JobRow & Omit<JobChange, 'event'> & { ended: boolean }>();

  private constructor(tx: Transaction, rows: JobRow[]) {
    this.#tx = tx;
    this.#loaded = new Map(rows.map((row) => [row.id, row]));
  }

  static async lock(tx: Transaction, jobIds: readonly string[]): Promise<LockedJobs> {
    return new LockedJobs(tx, await tx.query<JobRow>(LOCK, [jobIds]));
  }

  get(jobId: string): JobRow {
    const job = this.#changed.get(jobId) ?? this.#loaded.get(jobId);
    if (!job) throw new Error(`The job ${jobId} is not among the locked ones`);
    return job;
  }

  /** An `attempt` needs the job's lease rows locked too, since its pins then keep the keys from changing hands. */
  apply(jobId: string, { event, note, result }: JobChange): NextStep {
    const job = this.get(jobId);
    const { nextStep, ...progress } = decideJob(job, event);
    if (nextStep === 'ignore') return nextStep;
    const taskId = { send: job.taskId, retry: randomUUID(), stop: null }[nextStep];
    const { id, executorId, userId } = job;
    const ended = isFinal(progress.status);
    this.#changed.set(jobId, { id, executorId, userId, taskId, note, result, ended, ...progress });
    return nextStep;
  }

  async save({ wakeups }: Pick<Services, 'wakeups'>): Promise<void> {
    const tx = this.#tx;
    const jobs = [...this.#changed.values()];
    if (jobs.length === 0) return;
    const before = (job: JobRow): JobRow => this.#loaded.get(job.id) ?? job;
    const idsOf = (test: (job: JobRow) => boolean): string[] => jobs.filter(test).map(({ id }) => id);
    const ended = idsOf((job) => isFinal(job.status));
    const sent = idsOf((job) => mayBeRunning(job.status) && !mayBeRunning(before(job).status));
    const requeued = idsOf((job) => job.status === 'queued');
    const withOtherTask = jobs.filter((job) => job.taskId !== before(job).taskId);

    tx.send(
      SAVE,
      columns(jobs, ['id', 'status', 'attempts', 'awaited', 'inDoubt', 'taskId', 'note', 'result', 'ended']),
    );
    announce(tx, 'job.ended', ended);
    const [unpinned, markedUnsent] = await Promise.all([
      removePins(tx, ended),
      markPins(tx, requeued, false),
      markPins(tx, sent, true),
      deleteTasks(tx, withOtherTask.map(before).flatMap(taskOf)),
      addTasks(
        tx,
        withOtherTask.flatMap((job) => taskOf(job).map((task) => ({ delaySeconds: backoffSeconds(job), ...task }))),
      ),
    ]);
    wakeFirstInLine(tx, wakeups, [...unpinned, ...markedUnsent]);
    tx.afterCommit(() => {
      for (const jobId of ended) wakeups.publish(jobId);
      if (ended.some((jobId) => this.get(jobId).userId === LEASEHOLD_USER_ID)) wakeups.publish(CARE_DUE);
    });
  }
}
