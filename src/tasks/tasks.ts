/**
 * A task is a pg-boss job that asks for one attempt: at a job for an executor, or at a delivery for a webhook endpoint.
 * Each of these recipients has a queue of its own, named by its id, so that its backlog delays no other.
 *
 * The promise: a task is added and deleted in the transaction that changes its subject, and comes back if the worker
 * that took it fails or dies. So whatever is due an attempt always has one.
 */
import type { ConnectionOptions } from 'pg-boss';
import type { Transaction } from '../db/transaction.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { QUEUE_OPTIONS } from './pg-boss.ts';

export interface Task {
  readonly id: string;
  readonly recipientId: string;
  /** The job or the delivery. */
  readonly subjectId: string;
}

export interface NewTask extends Task {
  readonly delaySeconds?: number;
}

/** The topic on which workers learn that there is a new queue. */
export const NEW_QUEUE = 'new task queue';

/** pg-boss commits a queue by itself, so it is there before its recipient is. A rollback leaves it unused. */
export async function createQueue(tx: Transaction, wakeups: Wakeups, recipientId: string): Promise<void> {
  await tx.boss.createQueue(recipientId, QUEUE_OPTIONS);
  wakeups.publish(NEW_QUEUE);
}

function within(tx: Transaction): ConnectionOptions {
  return { db: { executeSql: async (text, values) => ({ rows: await tx.query(text, values) }) } };
}

async function byRecipient<Each extends Task>(
  tasks: readonly Each[],
  work: (recipientId: string, tasks: Each[]) => Promise<unknown>,
): Promise<void> {
  const recipientIds = [...new Set(tasks.map(({ recipientId }) => recipientId))];
  const tasksOf = (id: string): Each[] => tasks.filter(({ recipientId }) => recipientId === id);
  await Promise.all(recipientIds.map((id) => work(id, tasksOf(id))));
}

export function addTasks(tx: Transaction, tasks: readonly NewTask[]): Promise<void> {
  return byRecipient(tasks, (recipientId, own) => {
    const rows = own.map(({ id, subjectId, delaySeconds }) => ({ id, data: { subjectId }, startAfter: delaySeconds }));
    return tx.boss.insert(recipientId, rows, within(tx));
  });
}

export function deleteTasks(tx: Transaction, tasks: readonly Task[]): Promise<void> {
  return byRecipient(tasks, (recipientId, own) => {
    const ids = own.map(({ id }) => id);
    return tx.boss.deleteJob(recipientId, ids, within(tx));
  });
}
