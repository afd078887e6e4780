/**
 * The promise: an event's deliveries and their tasks commit with the event, or not at all.
 *
 * The caller does not wait for an announcement, but the commit does. When no endpoint wants the event, it is one
 * statement that reads the table of endpoints and nothing else.
 */
import { prepared, type Statement } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { addTasks, type Task } from '../tasks/tasks.ts';
import { EVENT_QUERIES, EVENT_TYPES, type EventDetails, type EventType } from './events.ts';

/** What a statement that makes deliveries due must return, for `addTasks`. */
export const TASK_FIELDS = 'task_id as id, endpoint_id as "recipientId", id as "subjectId"';

function announcing(type: EventType): Statement {
  return prepared(`
    with endpoint as (select id from webhook_endpoints where not disabled and '${type}' = any(events)),
    event as materialized (${EVENT_QUERIES[type]})
    insert into webhook_deliveries (endpoint_id, type, data)
    select endpoint.id, '${type}', to_jsonb(event) || $2::jsonb from endpoint, event where exists (select from endpoint)
    returning ${TASK_FIELDS}`);
}

const STATEMENTS = Object.fromEntries(EVENT_TYPES.map((type) => [type, announcing(type)])) as Record<
  EventType,
  Statement
>;

/** One event for each subject: an authorization's id, an order's id, a key or a job's id. */
export function announce<Type extends EventType>(
  tx: Transaction,
  type: Type,
  subjects: readonly string[],
  ...[details]: Type extends keyof EventDetails ? [EventDetails[Type]] : []
): void {
  if (subjects.length > 0) tx.send<Task>(STATEMENTS[type], [subjects, details ?? {}], (tasks) => addTasks(tx, tasks));
}
