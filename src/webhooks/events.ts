/** Everything that a webhook can say. No event holds a key's fencing token, a code, a device id or an instance id. */

// A pool's seat has no owner. Its row names the last member to hold it, who loses nothing of their own.
const AUTHORIZATIONS = `
  select a.id as authorization_id, a.application_id, a.product_id, a.pool_id, c.order_id,
    case when a.pool_id is null then a.user_id end as user_id
  from authorizations a left join codes c on c.authorization_id = a.id where a.id = any($1)`;

const RUNS = 'select unnest($1::text[]) as run_id';
const BEDS = 'select unnest($1::text[]) as bed';

const asText = (time: string): string => `to_char(${time} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
const endFields = (trial: string): string => `${asText('expires_at')} as expires_at,
  ${asText(`nullif(grace_end(product_id, expires_at, ${trial}), expires_at)`)} as grace_until`;

const AUTHORIZATION_ENDS = `
  select event.*, ending.* from (${AUTHORIZATIONS}) event, lateral (
    select ${endFields('trial')}, trial from authorizations where id = event.authorization_id) ending`;

const POOL_ENDS = `
  select id as pool_id, (select application_id from products where id = p.product_id), product_id,
    (select order_id from codes where pool_id = p.id), ${endFields('false')}
  from pools p where id = any($1)`;

/**
 * Each event's `data`, as a query with one row for each subject in `$1`. `$2` holds the details, which are added to it.
 *
 * A refund is announced before it is written: the lock makes concurrent repeats take turns, and each after the first
 * finds no row.
 */
export const EVENT_QUERIES = {
  'authorization.activated': AUTHORIZATIONS,
  'authorization.revoked': AUTHORIZATIONS,
  'authorization.expiring': AUTHORIZATION_ENDS,
  'authorization.expired': AUTHORIZATION_ENDS,
  'pool.expiring': POOL_ENDS,
  'pool.expired': POOL_ENDS,
  'order.refunded': `
    select id as order_id, (select product_id from order_items where order_id = o.id order by item_id limit 1)
    from orders o where id = any($1) and refunded_at is null for no key update`,
  'seat.transferred': AUTHORIZATIONS,
  'seat.revoked': AUTHORIZATIONS,
  'key.force_released': 'select unnest($1::text[]) as key',
  'run.granted': RUNS,
  'run.released': RUNS,
  'run.silent': RUNS,
  'bed.quarantined': BEDS,
  'bed.reopened': BEDS,
  'job.ended': `
    select j.id as job_id, j.status, e.name as executor, j.user_id, j.run_id, j.attempts,
      case when j.run_id is null then '[]' else jsonb_path_query_array(j.fences, '$[*].key') end as keys,
      case when j.run_id is null then j.fences -> 0 ->> 'key' end as authorization_id
    from jobs j, lateral (select name from executors where id = j.executor_id limit 1) e where j.id = any($1)`,
} as const;

export type EventType = keyof typeof EVENT_QUERIES;
export const EVENT_TYPES = Object.keys(EVENT_QUERIES) as EventType[];

/** What an event says that its subjects' rows do not. */
export interface EventDetails {
  'authorization.revoked': { status: string };
  'run.granted': { user_id: string; keys: string[] };
  'run.released': { user_id: string; keys: string[] };
  'run.silent': { user_id: string; keys: string[]; silent_since: string };
  'bed.quarantined': { user_id: string; run_id: string; reason?: string | null };
  'bed.reopened': { user_id: string; run_id: string };
  'key.force_released': { reason?: string | null; user_id: string; run_id: string; previous_run_id?: string | null };
}
