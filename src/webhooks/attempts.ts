/** What a worker reads before it sends a delivery, and writes afterwards. */
import { columns, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { addTasks, deleteTasks, type NewTask, type Task } from '../tasks/tasks.ts';
import { SIGNING_SECRETS } from './recipients.ts';

const MINUTE = 60;
const HOUR = 3600;
/** The pause after each failed attempt, nearly four days in all. One more failure after the last pause fails the delivery. */
const PAUSES_SECONDS = [5, MINUTE, 5 * MINUTE, 30 * MINUTE, ...[2, 5, 10, 24, 24, 24].map((hours) => hours * HOUR)];

export interface OutgoingDelivery {
  readonly id: string;
  readonly type: string;
  readonly timestamp: string;
  readonly data: unknown;
  readonly url: string;
  readonly secrets: string[];
  readonly paused: boolean;
  /** The database's time, in epoch milliseconds. */
  readonly at: number;
}

export interface DeliveryAttempt {
  readonly task: Task;
  /** These are a metric's labels. One that is `withheld` was never sent. One that is `paused` waits for its endpoint. */
  readonly outcome: 'delivered' | 'missed' | 'withheld' | 'paused';
  readonly note: string;
  /** What the endpoint asked for. It can only lengthen the pause, to the longest of the usual ones at most. */
  readonly retryAfterSeconds?: number;
}

/** By task. There is none for a task that has been replaced, or whose endpoint is disabled. */
export async function readOutgoingDeliveries(sql: Sql, tasks: readonly Task[]): Promise<Map<string, OutgoingDelivery>> {
  const rows = await sql.query<OutgoingDelivery & { task_id: string }>(
    `select d.task_id, d.id, d.type, d.created_at as timestamp, d.data, e.url, e.paused,
       ${SIGNING_SECRETS} as secrets, epoch_ms(leasehold_now()) as at
     from webhook_deliveries d join webhook_endpoints e on e.id = d.endpoint_id where d.id = any($1) and not e.disabled`,
    columns(tasks, ['subjectId']),
  );
  return new Map(rows.map(({ task_id, ...delivery }) => [task_id, delivery]));
}

// Pauses are up to a tenth longer, so that what one outage held up does not all come back at once.
// A paused endpoint's tasks are due within a second, by when no worker takes from its queue any more.
const RECORD = `
  with locked as (select id, task_id, attempts from webhook_deliveries where id = any($1) order by id for no key update),
  outcomes as (
    select id, outcome, note,
      case when outcome = 'paused' then 1
        when outcome = 'missed' and usual is not null
          then round(greatest(usual, least(coalesce(asked, 0), ${Math.max(...PAUSES_SECONDS)})) * (1 + random() / 10))
      end as pause
    from unnest($1::text[], $2::uuid[], $3::text[], $4::text[], $5::float8[]) made (id, task_id, outcome, note, asked)
      join locked using (id, task_id), lateral (select ($6::integer[])[attempts + 1] as usual) schedule
  )
  update webhook_deliveries d set note = o.note, attempts = attempts + (outcome in ('delivered', 'missed'))::integer,
    status = case when outcome = 'delivered' then outcome when pause is null then 'failed' else 'pending' end,
    task_id = case when pause is not null then gen_random_uuid() end,
    next_attempt_at = leasehold_now() + make_interval(secs => pause),
    ended_at = case when pause is null then leasehold_now() end
  from outcomes o where d.id = o.id
  returning d.task_id as id, d.endpoint_id as "recipientId", d.id as "subjectId", pause as "delaySeconds"`;

/** An attempt whose task has been replaced, as by a resend, changes nothing. */
export async function recordAttempts(tx: Transaction, attempts: readonly DeliveryAttempt[]): Promise<void> {
  const done = attempts.map(({ task }) => task);
  const changed = await tx.query<NewTask>(RECORD, [
    ...columns(done, ['subjectId', 'id']),
    ...columns(attempts, ['outcome', 'note', 'retryAfterSeconds']),
    PAUSES_SECONDS,
  ]);
  const retries = changed.filter(({ id }) => id !== null);
  await Promise.all([deleteTasks(tx, done), addTasks(tx, retries)]);
}
