/** Who is next for a key, as parts of statements. The queue is ordered by `place`: by priority, and then by ticket. */

export const MAX_PRIORITY = 1_000_000;

const STEP = 2 ** 40;
export const placeOf = (ticket: string, priority: string): string => `(${ticket} - ${priority}::bigint * ${STEP})`;
/** Behind every waiter of this priority, and ahead of every lower one. */
export const lastPlaceOf = (priority: string): string => placeOf(`${STEP}`, priority);

/** The distinct keys in a range that have waiters, found by skipping from each to the next in the index. */
export const wantedKeys = (from: string, to: string): string => `lateral (
  with recursive found (key) as (
    (select key from wants where key >= ${from} and key < ${to} order by key limit 1)
    union all
    select (select key from wants where key > found.key and key < ${to} order by key limit 1)
    from found where key is not null)
  select key from found where key is not null)`;

/** In a table whose prefixes do not nest, only the last one before a key can contain it. */
export const around = (table: string, key: string): string => `
  from ${table} where starts_with(${key}, prefix)
    and prefix = (select prefix from ${table} where prefix <= ${key} order by prefix desc limit 1)`;

/**
 * The first waiter whose wait for the key counts, if there is one. A wait counts only while
 * the waiter could be given the key: under maintenance or quarantine, that takes the owner or an admin who named it.
 */
export const firstInLine = (key: string): string => `lateral (
  select waiting.* from (
    select array(select closures ${around('closures', key)}) as closures,
      (select owner_id ${around('registrations', key)}) as owner_id
    offset 0) prefix,
  lateral (
    select run_id, detached, ticket, place from wants, lateral (
      select run_id, detached, user_id, admin, stalled, lapses_at from waiters where ticket = wants.ticket limit 1) waiter
    where wants.key = any(array[${key}]) and not stalled and lapses_at > (select served_ms()) and not exists (
      select from unnest(prefix.closures) closure
      where case kind when 'cleaning' then false when 'withdrawal' then true
        when 'access' then not (admin or user_id is not distinct from owner_id or user_id = any(user_ids))
        else optional or not (admin or user_id is not distinct from owner_id) end)
    order by wants.key, place limit 1) waiting)`;

/** The same if nobody holds the key. Only a waiter who is next for some such key can be granted anything. */
export const nextForFreeKey = (key: string): string => `lateral (
  select first.* from (
    select ${key} as key
    where (select true from holdings where key = ${key} and (until is null or until > (select leasehold_now()))) is null
    offset 0) free,
  ${firstInLine('free.key')} first)`;
