/** Every change to a submitted job goes through here, which keeps its row, its pins and its ticket in step. */
import { randomUUID } from 'node:crypto';
import { isFinal, isOut, type JobEvent, type JobStatus, type Progress, type Sequel } from '../../machines/job/job.ts';
import { decideJob } from '../../machines/job/machine.ts';
import { columns, prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { markPins, removePins } from '../leases/pins.ts';
import type { Services } from '../runtime/services.ts';
import { dropTickets, issueTickets, type Ticket } from '../tasks/tasks.ts';
import { announce } from '../webhooks/announce.ts';

const LONGEST_BACKOFF_SECONDS = 30;

export interface JobRow extends Progress {
  readonly id: string;
  readonly executorId: string;
  readonly status: JobStatus;
  readonly ticket: string | null;
}

/** An event, with what is recorded if the job takes it. */
export interface News {
  readonly event: JobEvent;
  readonly note?: string;
  /** JSON. */
  readonly result?: string;
}

const LOCK = prepared(`
  select id, executor_id as "executorId", status, attempts, awaited, in_doubt as "inDoubt", ticket
  from jobs where id = any($1) order by id for no key update`);

// Matching on `ctid` forces one look-up by id for each job. The rows are locked, so none can move meanwhile.
const SAVE = prepared(`
  update jobs set status = new.status, attempts = new.attempts, awaited = new.awaited, in_doubt = new.in_doubt,
    ticket = new.ticket, note = case when new.awaited then jobs.note else new.note end, result = new.result,
    ended_at = case when new.ended then (select leasehold_now()) end
  from unnest($1::text[], $2::text[], $3::integer[], $4::boolean[], $5::boolean[], $6::uuid[], $7::text[], $8::text[],
      $9::boolean[])
    new (id, status, attempts, awaited, in_doubt, ticket, note, result, ended)
  where jobs.ctid = (select ctid from jobs where id = new.id)`);

const backoffSeconds = ({ attempts }: JobRow): number => Math.min(2 ** (attempts - 1), LONGEST_BACKOFF_SECONDS);
const ticketOf = ({ id, executorId, ticket }: JobRow): Ticket[] =>
  ticket === null ? [] : [{ id: ticket, recipientId: executorId, subjectId: id }];

/** Some jobs, locked until the transaction ends. */
export class Ledger {
  readonly #tx: Transaction;
  readonly #loaded: Map<string, JobRow>;
  readonly #changed = new Map<string, JobRow & Omit<News, 'event'> & { ended: boolean }>();

  private constructor(tx: Transaction, rows: JobRow[]) {
    this.#tx = tx;
    this.#loaded = new Map(rows.map((row) => [row.id, row]));
  }

  static async open(tx: Transaction, jobIds: readonly string[]): Promise<Ledger> {
    return new Ledger(tx, await tx.query<JobRow>(LOCK, [jobIds]));
  }

  get(jobId: string): JobRow {
    const job = this.#changed.get(jobId) ?? this.#loaded.get(jobId);
    if (!job) throw new Error(`The job ${jobId} is not in this ledger`);
    return job;
  }

  /** An `attempt` needs the job's lease rows locked too, since it makes the pins count. Other events only loosen them. */
  tell(jobId: string, { event, note, result }: News): Sequel {
    const job = this.get(jobId);
    const { sequel, ...progress } = decideJob(job, event);
    if (sequel === 'ignore') return sequel;
    const ticket = { send: job.ticket, retry: randomUUID(), rest: null }[sequel];
    this.#changed.set(jobId, { ...job, ...progress, ticket, note, result, ended: isFinal(progress.status) });
    return sequel;
  }

  async save({ queue, wakeups }: Pick<Services, 'queue' | 'wakeups'>): Promise<void> {
    const tx = this.#tx;
    const jobs = [...this.#changed.values()];
    if (jobs.length === 0) return;
    const before = (job: JobRow): JobRow => this.#loaded.get(job.id) ?? job;
    const idsOf = (test: (job: JobRow) => boolean): string[] => jobs.filter(test).map(({ id }) => id);
    const ended = idsOf((job) => isFinal(job.status));
    const sent = idsOf((job) => isOut(job.status) && !isOut(before(job).status));
    const requeued = idsOf((job) => job.status === 'queued');
    const reticketed = jobs.filter((job) => job.ticket !== before(job).ticket);

    tx.send(
      SAVE,
      columns(jobs, ['id', 'status', 'attempts', 'awaited', 'inDoubt', 'ticket', 'note', 'result', 'ended']),
    );
    announce(tx, 'job.ended', ended);
    const [unpinned, loosened] = await Promise.all([
      removePins(tx, ended),
      markPins(tx, requeued, false),
      markPins(tx, sent, true),
      dropTickets(queue, tx, reticketed.map(before).flatMap(ticketOf)),
      issueTickets(
        queue,
        tx,
        reticketed.flatMap((job) => ticketOf(job).map((ticket) => ({ ...ticket, delaySeconds: backoffSeconds(job) }))),
      ),
    ]);
    tx.afterCommit(() => {
      for (const topic of new Set([...unpinned, ...loosened, ...ended])) wakeups.publish(topic);
    });
  }
}
