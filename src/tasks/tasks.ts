/**
 * A task is a pg-boss job that says "attempt this": a job for an executor, or a delivery for a webhook endpoint. Each
 * recipient has a queue of its own, so that no backlog stands before another's work.
 *
 * The promise: a task is issued and dropped in the transaction that changes its subject, and comes back if the worker
 * that took it falls silent. So whatever is due an attempt always has one.
 */
import type { PgBoss } from 'pg-boss';
import { prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { createQueue, within } from './pg-boss.ts';

export interface Task {
  readonly id: string;
  readonly recipientId: string;
  readonly subjectId: string;
}

/** Carries the id of a recipient that has a new task. */
export const TICKET_CHANNEL = 'leasehold_tickets';
/** A task comes back when its worker has not vouched for it for this long. It is the least that pg-boss allows. */
export const SILENCE_SECONDS = 10;
const NO_LIMIT = 2 ** 31 - 1;

const ANNOUNCE = prepared(`select pg_notify('${TICKET_CHANNEL}', $1)`);
const FIND_DUE = prepared(`
  select e.id from (select id from executors union all select id from webhook_endpoints) e, lateral (
    select from pgboss.job j
    where j.name = e.id collate "default" and j.state < 'active' and not j.blocked and j.start_after <= now() limit 1) due`);

export function createTaskQueue(tx: Transaction, recipientId: string): Promise<void> {
  // Attempts are counted on the subject's own row, and pg-boss must never give a task up.
  return createQueue(tx, recipientId, {
    heartbeatSeconds: SILENCE_SECONDS,
    retryLimit: NO_LIMIT,
    retentionSeconds: NO_LIMIT,
  });
}

async function byRecipient<Each extends Task>(
  tasks: readonly Each[],
  work: (recipientId: string, tasks: Each[]) => Promise<unknown>,
): Promise<void> {
  const recipientIds = [...new Set(tasks.map(({ recipientId }) => recipientId))];
  const ticketsOf = (id: string): Each[] => tasks.filter(({ recipientId }) => recipientId === id);
  await Promise.all(recipientIds.map((id) => work(id, ticketsOf(id))));
}

const ids = (tasks: readonly Task[]): string[] => tasks.map(({ id }) => id);

export function addTasks(
  queue: PgBoss,
  tx: Transaction,
  tasks: readonly (Task & { delaySeconds: number })[],
): Promise<void> {
  return byRecipient(tasks, (recipientId, own) => {
    if (own.some(({ delaySeconds }) => delaySeconds === 0)) tx.send(ANNOUNCE, [recipientId]);
    const rows = own.map(({ id, subjectId, delaySeconds }) => ({ id, data: { subjectId }, startAfter: delaySeconds }));
    return queue.insert(recipientId, rows, within(tx));
  });
}

/**
 * The end of a `with` statement that issues a task, due now, for each row of `rows`: `task_id`, `recipient_id` and
 * `subject_id`. It writes what pg-boss's `insert` does, for a caller that would need a round trip to learn the rows.
 */
export function addingTasks(rows: string): string {
  return `issued as (
      insert into pgboss.job (id, name, data, policy, retry_limit, expire_seconds, heartbeat_seconds, keep_until)
      select r.task_id, q.name, jsonb_build_object('subjectId', r.subject_id), q.policy, q.retry_limit, q.expire_seconds,
        q.heartbeat_seconds, now() + make_interval(secs => q.retention_seconds)
      from ${rows} r join pgboss.queue q on q.name = r.recipient_id collate "default"
    )
    select subject_id, pg_notify('${TICKET_CHANNEL}', recipient_id) from ${rows}`;
}

export function deleteTasks(queue: PgBoss, tx: Transaction, tasks: readonly Task[]): Promise<void> {
  return byRecipient(tasks, (recipientId, own) => queue.deleteJob(recipientId, ids(own), within(tx)));
}

export async function takeTasks(queue: PgBoss, recipientId: string, count: number): Promise<Task[]> {
  const taken = await queue.fetch<{ subjectId: string }>(recipientId, { batchSize: count });
  return taken.map(({ id, data }) => ({ id, recipientId, subjectId: data.subjectId }));
}

export function vouchForTickets(queue: PgBoss, tasks: readonly Task[]): Promise<void> {
  return byRecipient(tasks, (recipientId, own) => queue.touch(recipientId, ids(own)));
}

/** One statement for all recipients, where asking pg-boss would take one for each. */
export async function findRecipientsDue(sql: Sql): Promise<string[]> {
  return (await sql.query<{ id: string }>(FIND_DUE)).map(({ id }) => id);
}
