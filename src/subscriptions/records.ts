/** The visible records: the latest few fetches of each subscriber. They may be deleted; receipts may not. */
import Type, { type Static } from 'typebox';
import { rfc3339 } from '../basics/time.ts';
import { DEFAULT_PAGE_SIZE, type Page, type PageRequest } from '../db/pages.ts';
import { prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Name, Time } from '../http/schemas.ts';
import type { FetchEvent } from './events.ts';
import { CLIENT_TYPES } from './feed.ts';
import { lockSubscriber } from './subscribers.ts';

export const RECORDS_KEPT = 10;
const NEWEST_FIRST = 'order by occurred_ms desc, event_id desc';
/** RFC 3339 cannot name an earlier time. */
const YEAR_ZERO_MS = Date.parse('0000-01-01T00:00:00Z');

export const FetchRecord = Type.Object({
  event_id: Type.String({ format: 'uuid' }),
  name: Name,
  client: Type.Enum(CLIENT_TYPES),
  client_ip: Type.String(),
  user_agent: Type.String(),
  occurred_at: Time,
});
export type FetchRecord = Static<typeof FetchRecord>;

/** A deleted user gets no record. PostgreSQL tests that condition again on a row for whose lock it had to wait. */
const LOCK_AND_INSERT = prepared(`
  insert into subscription_records (subscriber_id, occurred_ms, event_id, client, client_ip, user_agent)
  select * from unnest($1::bigint[], $2::float8[], $3::uuid[], $4::text[], $5::text[], $6::text[]) as fetched (id)
  where id = any(array(
    select id from subscribers where id = any($1::bigint[]) and (user_id is not null or label is not null)
    order by id for no key update))`);

const TRIM_LOCKED = prepared(`
  delete from subscription_records where ctid = any(array(
    select surplus.ctid from unnest($1::bigint[]) as subscriber (id), lateral (
      select ctid from subscription_records where subscriber_id = subscriber.id ${NEWEST_FIRST} offset ${RECORDS_KEPT}
    ) as surplus))`);

/** Call it last: the statements then travel with the commit, and no subscriber stays locked for a round trip. */
export function addRecords(tx: Transaction, fetches: readonly { subscriberId: number; event: FetchEvent }[]): void {
  if (fetches.length === 0) return;
  const subscriberIds = fetches.map(({ subscriberId }) => subscriberId);
  tx.send(LOCK_AND_INSERT, [
    subscriberIds,
    fetches.map(({ event }) => event.occurredAt),
    fetches.map(({ event }) => event.eventId),
    fetches.map(({ event }) => event.client),
    fetches.map(({ event }) => event.clientIp),
    // PostgreSQL's text holds no NUL, and the fetch counts all the same. Encoding replaces a lone surrogate likewise.
    fetches.map(({ event }) => event.userAgent.replaceAll('\0', '\uFFFD')),
  ]);
  tx.send(TRIM_LOCKED, [[...new Set(subscriberIds)]]);
}

export async function listRecords(
  sql: Sql,
  subscriberId: number | null,
  { limit = DEFAULT_PAGE_SIZE, cursor }: PageRequest,
): Promise<Page<FetchRecord>> {
  const all = await sql.query<Omit<FetchRecord, 'occurred_at'> & { occurred_ms: number }>(
    `select event_id, coalesce(u.name, s.label) as name, client, client_ip, user_agent, occurred_ms
     from subscription_records r join subscribers s on s.id = r.subscriber_id left join users u on u.id = s.user_id
     where s.id = $1 ${NEWEST_FIRST}`,
    [subscriberId],
  );
  const start = all.findIndex(({ event_id }) => event_id === cursor) + 1;
  // When the cursor's record has been trimmed, so has every older one.
  if (cursor !== undefined && start === 0) return { rows: [], next_cursor: null };
  const rows = all
    .slice(start, start + limit)
    .map(({ occurred_ms, ...fields }) => ({ ...fields, occurred_at: rfc3339(Math.max(occurred_ms, YEAR_ZERO_MS)) }));
  return { rows, next_cursor: start + limit < all.length ? (rows.at(-1)?.event_id ?? null) : null };
}

export async function deleteRecords(tx: Transaction, subscriberId: number | null): Promise<{ deleted: number }> {
  lockSubscriber(tx, subscriberId);
  const deleted = await tx.query('delete from subscription_records where subscriber_id = $1 returning event_id', [
    subscriberId,
  ]);
  return { deleted: deleted.length };
}
