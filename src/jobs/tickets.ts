/**
 * A ticket is a pg-boss job that says "attempt this job". Each executor has a queue of its own, so that no backlog
 * stands before another executor's work.
 *
 * The promise: a ticket is issued and dropped in the transaction that changes its job, and comes back if the worker
 * that took it falls silent. So a job that is due an attempt always has one.
 */
import type { PgBoss } from 'pg-boss';
import { prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { createQueue, within } from '../queue.ts';

export interface Ticket {
  readonly id: string;
  readonly executorId: string;
  readonly jobId: string;
}

/** Carries the id of an executor that has a new ticket. */
export const TICKET_CHANNEL = 'leasehold_tickets';
/** A ticket comes back when its worker has not vouched for it for this long. It is the least that pg-boss allows. */
export const SILENCE_SECONDS = 10;
const NO_LIMIT = 2 ** 31 - 1;

const ANNOUNCE = prepared(`select pg_notify('${TICKET_CHANNEL}', $1)`);
const FIND_DUE = prepared(`
  select e.id from executors e, lateral (
    select from pgboss.job j
    where j.name = e.id collate "default" and j.state < 'active' and not j.blocked and j.start_after <= now() limit 1) due`);

export function createTicketQueue(tx: Transaction, executorId: string): Promise<void> {
  // Attempts are counted on the job's own row, and pg-boss must never give a ticket up.
  return createQueue(tx, executorId, {
    heartbeatSeconds: SILENCE_SECONDS,
    retryLimit: NO_LIMIT,
    retentionSeconds: NO_LIMIT,
  });
}

async function byExecutor<Each extends Ticket>(
  tickets: readonly Each[],
  work: (executorId: string, tickets: Each[]) => Promise<unknown>,
): Promise<void> {
  const executorIds = [...new Set(tickets.map(({ executorId }) => executorId))];
  const ticketsOf = (id: string): Each[] => tickets.filter(({ executorId }) => executorId === id);
  await Promise.all(executorIds.map((id) => work(id, ticketsOf(id))));
}

const ids = (tickets: readonly Ticket[]): string[] => tickets.map(({ id }) => id);

export function issueTickets(
  queue: PgBoss,
  tx: Transaction,
  tickets: readonly (Ticket & { delaySeconds: number })[],
): Promise<void> {
  return byExecutor(tickets, (executorId, own) => {
    if (own.some(({ delaySeconds }) => delaySeconds === 0)) tx.send(ANNOUNCE, [executorId]);
    const rows = own.map(({ id, jobId, delaySeconds }) => ({ id, data: { jobId }, startAfter: delaySeconds }));
    return queue.insert(executorId, rows, within(tx));
  });
}

export function dropTickets(queue: PgBoss, tx: Transaction, tickets: readonly Ticket[]): Promise<void> {
  return byExecutor(tickets, (executorId, own) => queue.deleteJob(executorId, ids(own), within(tx)));
}

export async function takeTickets(queue: PgBoss, executorId: string, count: number): Promise<Ticket[]> {
  const taken = await queue.fetch<{ jobId: string }>(executorId, { batchSize: count });
  return taken.map(({ id, data }) => ({ id, executorId, jobId: data.jobId }));
}

export function vouchForTickets(queue: PgBoss, tickets: readonly Ticket[]): Promise<void> {
  return byExecutor(tickets, (executorId, own) => queue.touch(executorId, ids(own)));
}

/** One statement for all executors, where asking pg-boss would take one for each. */
export async function findExecutorsDue(sql: Sql): Promise<string[]> {
  return (await sql.query<{ id: string }>(FIND_DUE)).map(({ id }) => id);
}
