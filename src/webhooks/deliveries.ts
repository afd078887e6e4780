/** Deliveries as an admin sees them and sends them again. */
import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome } from '../basics/refusals.ts';
import { DEFAULT_PAGE_SIZE, type Page, readPage } from '../db/pages.ts';
import { queryOne, queryOr, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Nullable, Paged, Time } from '../http/schemas.ts';
import { addTasks, type Task } from '../tasks/tasks.ts';
import { TASK_FIELDS } from './announce.ts';
import { type Endpoint, findEndpoint } from './endpoints.ts';

export const MAX_RESENT = 10_000;
export const DELIVERY_STATUSES = ['pending', 'delivered', 'failed'] as const;

export const Delivery = Type.Object({
  delivery_id: Type.String({ description: 'Sent as `webhook-id`' }),
  webhook_id: Id,
  webhook: Name,
  type: Type.String(),
  data: Type.Record(Type.String(), Type.Unknown()),
  status: Type.Enum(DELIVERY_STATUSES),
  attempts: Type.Integer({ description: 'Since it was announced or last resent' }),
  detail: Nullable(Type.String({ description: 'What came of the last attempt' })),
  created_at: Time,
  next_attempt_at: Nullable(Time),
  ended_at: Nullable(Time),
});
export type Delivery = Static<typeof Delivery>;

export const DeliveryFilter = Paged({ webhook: Id, status: Delivery.properties.status });

const SELECT = `
  select d.id as delivery_id, e.id as webhook_id, e.name as webhook, d.type, d.data, d.status, d.attempts,
    d.note as detail, d.created_at, case when not e.paused then d.next_attempt_at end as next_attempt_at, d.ended_at
  from webhook_deliveries d join webhook_endpoints e on e.id = d.endpoint_id and e.deleted_at is null`;
const LIVE_ENDPOINTS = 'select id as webhook_id from webhook_endpoints where deleted_at is null';

export function findDelivery(sql: Sql, id: string): Promise<Outcome<Delivery>> {
  return queryOr(sql, 'delivery_not_found', `${SELECT} where d.id = $1`, [id]);
}

/** Reads a page of each endpoint's deliveries and keeps the newest, so that no endpoint's are passed to reach another's. */
export async function listDeliveries(
  sql: Sql,
  filter: Static<typeof DeliveryFilter>,
): Promise<Outcome<Page<Delivery>>> {
  const named = filter.webhook === undefined ? undefined : await findEndpoint(sql, filter.webhook);
  if (isRefusal(named)) return named;
  const endpoints = named ? [named] : await sql.query<{ webhook_id: string }>(LIVE_ENDPOINTS);
  const pages = await Promise.all(
    endpoints.map(({ webhook_id }) =>
      readPage<Delivery>(
        sql,
        { select: SELECT, orderBy: 'd.id', within: { 'd.endpoint_id': webhook_id, 'd.status': filter.status } },
        filter,
      ),
    ),
  );
  const found = pages.flatMap((page) => page.rows).sort((a, b) => (a.delivery_id < b.delivery_id ? 1 : -1));
  const rows = found.slice(0, filter.limit ?? DEFAULT_PAGE_SIZE);
  const more = found.length > rows.length || pages.some(({ next_cursor }) => next_cursor);
  const last = rows.at(-1);
  return { rows, next_cursor: more && last ? last.delivery_id : null };
}

async function findEnabled(sql: Sql, name: string): Promise<Outcome<Endpoint>> {
  const endpoint = await findEndpoint(sql, name);
  if (isRefusal(endpoint) || !(endpoint.disabled || endpoint.paused)) return endpoint;
  return invalid(`The endpoint is ${endpoint.paused ? 'paused, since it answered 410' : 'disabled'}. Enable it first.`);
}

/** Returns how many it restarted. A task that this replaces is deleted by the worker that takes it. */
async function restart(tx: Transaction, condition: string, value: unknown): Promise<number> {
  const tasks = await tx.query<Task>(
    `update webhook_deliveries
     set status = 'pending', attempts = 0, task_id = gen_random_uuid(), next_attempt_at = leasehold_now(), ended_at = null
     where id = any(array(
       select id from webhook_deliveries where ${condition} order by endpoint_id, id limit ${MAX_RESENT} for no key update))
     returning ${TASK_FIELDS}`,
    [value],
  );
  await addTasks(tx, tasks);
  return tasks.length;
}

/** Whatever its status, it is sent now, under the same id and with a full round of retries. */
export async function resendDelivery(tx: Transaction, id: string): Promise<Outcome<Delivery>> {
  const delivery = await findDelivery(tx, id);
  const endpoint = isRefusal(delivery) ? delivery : await findEnabled(tx, delivery.webhook_id);
  if (isRefusal(endpoint)) return endpoint;
  await restart(tx, 'id = $1', id);
  return findDelivery(tx, id);
}

export async function resendFailed(tx: Transaction, name: string): Promise<Outcome<{ resent: number }>> {
  const endpoint = await findEnabled(tx, name);
  if (isRefusal(endpoint)) return endpoint;
  return { resent: await restart(tx, "endpoint_id = any($1) and status = 'failed'", [endpoint.webhook_id]) };
}

export async function ping(tx: Transaction, name: string): Promise<Outcome<Delivery>> {
  const endpoint = await findEnabled(tx, name);
  if (isRefusal(endpoint)) return endpoint;
  const task = await queryOne<Task>(
    tx,
    `insert into webhook_deliveries (endpoint_id, type, data) values ($1, 'ping', '{}') returning ${TASK_FIELDS}`,
    [endpoint.webhook_id],
  );
  await addTasks(tx, [task]);
  return findDelivery(tx, task.subjectId);
}
