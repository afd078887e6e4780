/** What a worker reads before it sends a delivery, and writes afterwards. */
import type { PgBoss } from 'pg-boss';
import { columns, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { dropTickets, issueTickets, type Ticket } from '../tasks/tasks.ts';

const MINUTE = 60;
const HOUR = 3600;
/** The pause after each miss, nearly four days in all. The miss after the last pause fails the delivery. */
const PAUSES_SECONDS = [5, MINUTE, 5 * MINUTE, 30 * MINUTE, ...[2, 5, 10, 24, 24, 24].map((hours) => hours * HOUR)];

export interface Message {
  readonly id: string;
  readonly type: string;
  readonly timestamp: string;
  readonly data: unknown;
  readonly url: string;
  readonly secret: string;
  /** The database's time, in epoch milliseconds. */
  readonly at: number;
}

export interface Attempt {
  readonly ticket: Ticket;
  /** One that is `withheld` was never sent. */
  readonly outcome: 'delivered' | 'missed' | 'withheld';
  readonly note: string;
}

/** By ticket. There is none for a ticket that has been replaced, or whose endpoint is disabled. */
export async function readMessages(sql: Sql, tickets: readonly Ticket[]): Promise<Map<string, Message>> {
  const rows = await sql.query<Message & { ticket: string }>(
    `select d.ticket, d.id, d.type, d.created_at as timestamp, d.data, e.url, e.secret, epoch_ms(leasehold_now()) as at
     from webhook_deliveries d join webhook_endpoints e on e.id = d.endpoint_id where d.id = any($1) and not e.disabled`,
    columns(tickets, ['subjectId']),
  );
  return new Map(rows.map(({ ticket, ...message }) => [ticket, message]));
}

// Pauses are up to a tenth longer, so that what one outage held up does not all come back at once.
const RECORD = `
  with locked as (select id, ticket, attempts from webhook_deliveries where id = any($1) order by id for no key update),
  judged as (
    select id, outcome, note,
      case outcome when 'missed' then round(($5::integer[])[attempts + 1] * (1 + random() / 10)) end as pause
    from unnest($1::text[], $2::uuid[], $3::text[], $4::text[]) made (id, ticket, outcome, note)
      join locked using (id, ticket)
  )
  update webhook_deliveries d set note = j.note, attempts = attempts + (outcome <> 'withheld')::integer,
    status = case when outcome = 'delivered' then outcome when pause is null then 'failed' else 'pending' end,
    ticket = case when pause is not null then gen_random_uuid() end,
    next_attempt_at = leasehold_now() + make_interval(secs => pause),
    ended_at = case when pause is null then leasehold_now() end
  from judged j where d.id = j.id
  returning d.ticket as id, d.endpoint_id as "recipientId", d.id as "subjectId", pause as "delaySeconds"`;

/** An attempt whose ticket has been replaced, as by a resend, changes nothing. */
export async function recordAttempts(tx: Transaction, queue: PgBoss, attempts: readonly Attempt[]): Promise<void> {
  const spent = attempts.map(({ ticket }) => ticket);
  const changed = await tx.query<Ticket & { delaySeconds: number }>(RECORD, [
    ...columns(spent, ['subjectId', 'id']),
    ...columns(attempts, ['outcome', 'note']),
    PAUSES_SECONDS,
  ]);
  const retries = changed.filter(({ id }) => id !== null);
  await Promise.all([dropTickets(queue, tx, spent), issueTickets(queue, tx, retries)]);
}
