/** A mail's attempts. One whose outcome is not recorded is made again, so a mail may arrive twice. */
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { deleteTasks, type Task } from '../tasks/tasks.ts';
import { QUEUED_FIELDS } from './links.ts';
import type { QueuedMail } from './message.ts';
import { addMailTask } from './outbox.ts';
import type { SendFailure } from './smtp.ts';

const TRIED_FOR_DAYS = 3;
const LONGEST_PAUSE_SECONDS = 3600;
/** Longer than an invitation lasts, which goes with its mail. */
const KEPT_DAYS = 8;

export async function beginAttempt(sql: Sql, mailId: string): Promise<QueuedMail | undefined> {
  const [mail] = await sql.query<QueuedMail>(
    `update mails set attempts = attempts + 1 where id = $1 and status = 'waiting' returning ${QUEUED_FIELDS}`,
    [mailId],
  );
  return mail;
}

export async function recordAttempt(
  tx: Transaction,
  task: Task,
  outcome: 'sent' | 'skipped' | SendFailure,
): Promise<void> {
  const [status, note] =
    typeof outcome === 'string' ? [outcome, null] : [outcome.isFinal ? 'failed' : 'waiting', outcome.note];
  const [mail] = await tx.query<{ status: string; attempts: number }>(
    `update mails set note = $3, status = case
       when $2 = 'waiting' and created_at < leasehold_now() - interval '${TRIED_FOR_DAYS} days' then 'failed' else $2 end
     where id = $1 and status = 'waiting' returning status, attempts`,
    [task.subjectId, status, note],
  );
  await deleteTasks(tx, [task]);
  if (mail?.status !== 'waiting') return;
  await addMailTask(tx, task.subjectId, Math.min(3 ** (mail.attempts - 1), LONGEST_PAUSE_SECONDS));
}

export async function pruneMails(sql: Sql): Promise<void> {
  await sql.query(`delete from mails where id in (
    select id from mails where created_at < (select leasehold_now()) - interval '${KEPT_DAYS} days'
    limit 10000 for update skip locked)`);
}
