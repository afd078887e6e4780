/** The two commits around each send: the one that authorises it, and the one that records what came of it. */
import type { Sequel } from '../machines/job/job.ts';
import { Batcher, LOCKED } from '../src/db/batcher.ts';
import { LOCK_WAIT_MS } from '../src/db/database.ts';
import { prepared, type Sql } from '../src/db/sql.ts';
import { type Fence, fencedBatcher, MAX_BATCH } from '../src/jobs/fences.ts';
import { Ledger, type News } from '../src/jobs/ledger.ts';
import type { Services } from '../src/runtime/services.ts';
import { dropTickets, type Ticket } from '../src/tasks/tasks.ts';

/** All that sending a job takes. */
export interface Parcel {
  readonly ticket: Ticket;
  readonly fences: Fence[];
  /** JSON. */
  readonly payload: string;
  readonly url: string;
  readonly secret: string;
  readonly reportKey: string;
}

export interface Permit {
  readonly attempt: number;
  /** The database's time at the fence check. */
  readonly at: number;
}

const READ_PARCELS = prepared(`
  select j.id, j.fences, j.payload, e.url, e.secret, e.report_key as "reportKey"
  from jobs j, lateral (select * from executors where id = j.executor_id limit 1) e where j.id = any($1)`);

/** Payloads can be large, so they are read before any lock is taken. */
export async function readParcels(sql: Sql, tickets: readonly Ticket[]): Promise<Parcel[]> {
  const rows = await sql.query<Omit<Parcel, 'ticket'> & { id: string }>(READ_PARCELS, [
    tickets.map(({ subjectId }) => subjectId),
  ]);
  const byId = new Map(rows.map((row) => [row.id, row]));
  return tickets.flatMap((ticket) => {
    const row = byId.get(ticket.subjectId);
    return row ? [{ ...row, ticket }] : [];
  });
}

/** Gives a permit once the job is committed as `unknown`, or null when it must not be sent. */
export function authoriser(services: Services): Batcher<Parcel, Permit | null> {
  return fencedBatcher<Parcel, Permit | null>(services.jobDb, {
    maxPending: Number.POSITIVE_INFINITY,
    keysOf: ({ fences }) => fences.map(({ key }) => key),
    async serve(tx, locking, parcels) {
      const jobIds = parcels.map(({ ticket }) => ticket.subjectId);
      const [rows, ledger] = await Promise.all([locking, Ledger.open(tx, jobIds)]);
      const superseded: Ticket[] = [];
      const permits = parcels.map(({ ticket, fences }) => {
        if (ledger.get(ticket.subjectId).ticket !== ticket.id) {
          superseded.push(ticket);
          return null;
        }
        if (fences.some(({ key }) => rows.isBusy(key))) return LOCKED;
        const lost = fences.find((fence) => !rows.holds(fence));
        const sequel = ledger.tell(ticket.subjectId, {
          event: { type: 'attempt', leaseHolds: !lost },
          note: lost && `The lease on ${lost.key} has gone.`,
        });
        return sequel === 'send' ? { attempt: ledger.get(ticket.subjectId).attempts, at: rows.now } : null;
      });
      await Promise.all([ledger.save(services), dropTickets(services.queue, tx, superseded)]);
      return permits;
    },
  });
}

/** Recording the same news twice changes nothing, so a commit that may have failed can be tried again. */
export function recorder(services: Services): Batcher<News & { jobId: string }, Sequel> {
  return new Batcher({
    maxBatch: MAX_BATCH,
    maxPending: Number.POSITIVE_INFINITY,
    maxLockWaitMs: LOCK_WAIT_MS,
    run: (batch) =>
      services.jobDb.transaction(async (tx) => {
        const jobIds = batch.map(({ jobId }) => jobId);
        const ledger = await Ledger.open(tx, jobIds);
        const sequels = batch.map((news) => ledger.tell(news.jobId, news));
        await ledger.save(services);
        return sequels;
      }),
  });
}
