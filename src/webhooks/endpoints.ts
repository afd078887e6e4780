import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { lockName } from '../db/locks.ts';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { queryColumn, queryOne, queryOr, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Strict, Time } from '../http/schemas.ts';
import { createQueue } from '../tasks/tasks.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { EVENT_TYPES } from './events.ts';
import { checkUrl, newSigningSecret, REPLACE_SECRET, Url } from './recipients.ts';

/** An event writes a delivery for each, inside the transaction that caused it. */
const MAX_ENDPOINTS = 20;
export const MAX_COUNTED = 1000;

const Events = Type.Array(Type.Enum(EVENT_TYPES), { minItems: 1, maxItems: EVENT_TYPES.length, uniqueItems: true });
const Count = Type.Integer({ description: `Deliveries, counted up to ${MAX_COUNTED}` });

export const NewEndpoint = Strict({ name: Name, url: Url, events: Type.Optional(Events) });
export const EndpointChanges = Strict({
  url: Type.Optional(Url),
  events: Type.Optional(Events),
  disabled: Type.Optional(Type.Boolean({ description: 'A disabled endpoint is sent nothing, and misses new events' })),
});

export const Endpoint = Type.Object({
  webhook_id: Id,
  name: Name,
  url: Url,
  events: Events,
  disabled: Type.Boolean(),
  paused: Type.Boolean({ description: 'It answered 410. Its deliveries wait until it is enabled or gets a new `url`' }),
  failing: Type.Boolean({ description: 'Its oldest pending delivery has been tried, and did not arrive' }),
  pending: Count,
  failed: Count,
  created_at: Time,
});
export type Endpoint = Static<typeof Endpoint>;
export const EndpointWithSecret = Type.Object({ ...Endpoint.properties, secret: Type.String() });
export type EndpointWithSecret = Static<typeof EndpointWithSecret>;

// Worded as `within` is in db/pages.ts. A bare limit would have the planner scan the table in the hope of an early end.
const counting = (status: string): string => `(select count(*) from (
  select from webhook_deliveries where endpoint_id = any(array[e.id]) and status = '${status}'
  order by endpoint_id, id limit ${MAX_COUNTED}) d) as ${status}`;
const FAILING = `(
  select note is not null from webhook_deliveries where endpoint_id = any(array[e.id]) and status = 'pending'
  order by endpoint_id, id limit 1) is true as failing`;
const FIELDS = `
  id as webhook_id, name, url, events, disabled, paused, ${FAILING}, ${counting('pending')}, ${counting('failed')}, created_at`;
const SELECT = `select ${FIELDS} from (select * from webhook_endpoints where deleted_at is null) e`;

export async function createEndpoint(
  tx: Transaction,
  wakeups: Wakeups,
  { name, url, events = EVENT_TYPES }: Static<typeof NewEndpoint>,
): Promise<Outcome<EndpointWithSecret>> {
  const refusal = checkUrl(url);
  if (refusal) return refusal;
  lockName(tx, 'webhook endpoints');
  const others = await queryColumn(tx, 'select name from webhook_endpoints where deleted_at is null');
  if (others.includes(name)) return refuse('name_taken');
  if (others.length >= MAX_ENDPOINTS) {
    return invalid(`There can be ${MAX_ENDPOINTS} endpoints at most. Delete one first.`);
  }
  const endpoint = await queryOne<EndpointWithSecret>(
    tx,
    `insert into webhook_endpoints as e (name, url, events, secret) values ($1, $2, $3, $4) returning ${FIELDS}, secret`,
    [name, url, events, newSigningSecret()],
  );
  await createQueue(tx, wakeups, endpoint.webhook_id);
  return endpoint;
}

/** Wherever an endpoint is named, its id serves as well. */
export function findEndpoint(sql: Sql, name: string): Promise<Outcome<Endpoint>> {
  return queryOr(sql, 'webhook_not_found', `${SELECT} where $1 in (id, name) order by id = $1 desc`, [name]);
}

export function listEndpoints(sql: Sql, page: PageRequest): Promise<Page<Endpoint>> {
  return readPage<Endpoint>(sql, { select: SELECT, orderBy: 'id' }, page);
}

/** The values of `assignments` begin at `$2`. */
async function change<Row>(
  sql: Sql,
  name: string,
  assignments: string,
  values: unknown[],
  fields = FIELDS,
): Promise<Outcome<Row>> {
  const endpoint = await findEndpoint(sql, name);
  if (isRefusal(endpoint)) return endpoint;
  return queryOr(
    sql,
    'webhook_not_found',
    `update webhook_endpoints e set ${assignments} where id = $1 and deleted_at is null returning ${fields}`,
    [endpoint.webhook_id, ...values],
  );
}

export async function updateEndpoint(
  sql: Sql,
  name: string,
  { url, events, disabled }: Static<typeof EndpointChanges>,
): Promise<Outcome<Endpoint>> {
  const assignments = `url = coalesce($2, url), events = coalesce($3, events), disabled = coalesce($4, disabled),
    paused = paused and url = coalesce($2, url) and $4 is null`;
  return checkUrl(url) ?? change(sql, name, assignments, [url, events, disabled]);
}

/** Says whether it did. An answer from a former URL says nothing about the present one. */
export async function pauseEndpoint(sql: Sql, id: string, url: string): Promise<boolean> {
  const pause =
    'update webhook_endpoints set paused = true where id = $1 and url = $2 and not (paused or disabled) returning id';
  return (await sql.query(pause, [id, url])).length > 0;
}

export function listPausedEndpoints(sql: Sql): Promise<string[]> {
  return queryColumn(sql, 'select id from webhook_endpoints where paused');
}

export function replaceSecret(sql: Sql, name: string): Promise<Outcome<EndpointWithSecret>> {
  return change(sql, name, REPLACE_SECRET, [newSigningSecret()], `${FIELDS}, secret`);
}

export async function deleteEndpoint(sql: Sql, name: string): Promise<Outcome<object>> {
  const assignments =
    "deleted_at = leasehold_now(), disabled = true, paused = false, url = '', secret = '', former_secrets = '{}'";
  const deleted = await change(sql, name, assignments, []);
  return isRefusal(deleted) ? deleted : {};
}
