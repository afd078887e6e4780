/** A waiter's position: one more than the waiters ahead of it that want any of its keys. */
import { prepared, type Sql } from '../../db/sql.ts';

const FEW_KEYS = 16;

const keysOf = (waiter: string): string =>
  `select key from wants where ticket = any(array[${waiter}.ticket]) order by ticket, key`;

/** The places ahead of the waiter `w`, from the lines for each of its keys. */
const BY_KEY = `array(
  select distinct place from (${keysOf('w')} offset 0) own,
    lateral (select place, ticket from wants where key = any(array[own.key]) and place < w.place order by key, place offset 0) line
  where ticket <> all(array(select ticket from waiters where lapses_at <= (select served_ms()) or ($2 and stalled)))
  order by place)`;

const outermostKey = (direction: 'asc' | 'desc'): string => `(
  select key from wants where ticket = any(array[w.ticket]) order by ticket ${direction}, key ${direction} limit 1)`;

/**
 * The same for a waiter with many keys. Waiters that want the same keys share a `wants_hash`, so only one of each such
 * group is compared with `w`. Its keys are looked up among `w`'s only if they lie between the first and the last of those.
 */
const BY_GROUP = `array(
  select unnest(places) from (
    select min(ticket) as ticket, array_agg(place) as places from waiters
    where place < w.place and lapses_at > (select served_ms()) and not ($2 and stalled) group by wants_hash) ahead,
  lateral (
    select from (${keysOf('ahead')} offset 0) theirs
    where case when key between ${outermostKey('asc')} and ${outermostKey('desc')}
      then (select true from wants where ticket = w.ticket and key = theirs.key) end
    limit 1) shared
  order by 1)`;

// Of the waiters asked about that want the same keys, the last one's list serves for all.
const POSITIONS = prepared(`
  with asked as materialized (select run_id, ticket, place, wants_hash from waiters where run_id = any($1)),
  lists as materialized (
    select runs, own_places,
      case when (${keysOf('w')} offset ${FEW_KEYS} limit 1) is null then ${BY_KEY} else ${BY_GROUP} end as places
    from (
      select min(ticket) as ticket, max(place) as place, array_agg(run_id::text) as runs, array_agg(place) as own_places
      from asked group by wants_hash) w)
  select run_id, 1 + width_bucket(place - 1, places) as position from lists, unnest(runs, own_places) each (run_id, place)`);

export async function readPositions(
  sql: Sql,
  runIds: readonly string[],
  { skipStalled = false } = {},
): Promise<Map<string, number>> {
  const rows =
    runIds.length === 0 ? [] : await sql.query<{ run_id: string; position: number }>(POSITIONS, [runIds, skipStalled]);
  return new Map(rows.map(({ run_id, position }) => [run_id, position]));
}
