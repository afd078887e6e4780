/** Every read here is a scan of given ranges of an index, so its cost does not depend on what is held elsewhere. */

import { columns, prepared, queryColumn, queryOne, type Sql, type Statement } from '../../db/sql.ts';
import type { Closure } from '../keys/closures.ts';
import type { Range } from '../keys/names.ts';
import { nameOfUser } from '../own-user.ts';
import { firstInLine, lastPlaceOf, placeOf, wantedKeys } from '../queue/order.ts';

export interface Holding {
  readonly key: string;
  readonly generation: number;
  readonly lineageId: string;
  readonly runId: string;
  readonly label: string | null;
  readonly userId: string;
  /** Null once the user has been deleted. */
  readonly userName: string | null;
  /** These three are epoch milliseconds. */
  readonly since: number;
  readonly until: number | null;
  readonly lastSeen: number;
  readonly checksIn: boolean;
  readonly stopSeconds: number;
}

/** A command that has lost the key, and has not said that it has stopped. */
export interface Stop {
  readonly key: string;
  readonly runId: string;
  readonly userId: string;
  readonly until: string;
}

export interface Registration {
  readonly prefix: string;
  readonly ownerId: string;
  readonly ownerName: string | null;
  /** The ownership began after this entry of the action log. */
  readonly afterEntry: number;
}

/** `select` sees each range as `lo` and `hi`, and gives at most `$3` rows for it. */
const inRanges = (select: string): Statement =>
  prepared(`select found.* from unnest($1::id[], $2::id[]) ranges (lo, hi), lateral (${select} limit $3) found`);

const HOLDINGS = inRanges(`
  select h.key, l.generation, l.holder as "lineageId", l.origin as "runId", r.label, r.user_id as "userId",
    ${nameOfUser('r.user_id')} as "userName", epoch_ms(l.granted_at) as since,
    epoch_ms(l.expires_at) as until, epoch_ms(l.seen_at) as "lastSeen", h.checks_in as "checksIn",
    h.stop_seconds as "stopSeconds"
  from holdings h,
    lateral (select * from leases where key = h.key limit 1) l,
    lateral (select label, user_id from runs where id = l.origin limit 1) r
  where h.key >= lo and h.key < hi and (h.until is null or h.until > (select leasehold_now()))
    and r.user_id is distinct from $4
  order by h.key`);

const REGISTRATIONS = inRanges(`
  select prefix, owner_id as "ownerId", (select name from users where id = owner_id) as "ownerName",
    after_entry as "afterEntry"
  from registrations where prefix >= lo and prefix < hi order by prefix`);

const CLOSURES = inRanges(`
  select prefix, kind, admits, reason, stop_jobs, user_ids as "userIds" from closures where prefix >= lo and prefix < hi
  order by prefix, kind`);

const PINNED = inRanges(`select distinct key from job_pins where key >= lo and key < hi order by key`);

const STOPS = inRanges(`
  select key, run_id as "runId", user_id as "userId", until from stops
  where key >= lo and key < hi and until > (select leasehold_now()) order by key`);

const QUEUED = inRanges(`
  select wanted.key from ${wantedKeys('lo', 'hi')} wanted, ${firstInLine('wanted.key')} first
  where first.place < coalesce(${placeOf('$4::bigint', '$5')}, ${lastPlaceOf('$5')})`);

const LINEAGE_AND_CLOCK = prepared(`
  select epoch_ms(now) as now, (select held_until from continuity where held_until > now) as recovery_until,
    (select true from holdings where lineage_id = $1 and (until is null or until > now)
      order by lineage_id, key limit 1) is not null as holds_keys,
    exists (select from waiters where lineage_id = $1 and ticket is distinct from $2
      and lapses_at > (select served_ms())) as waits_elsewhere
  from leasehold_now() now`);

// `0` is the character after `/`, so the range holds just the keys under the prefix.
const UNOCCUPIED = prepared(`
  select prefix from unnest($1::id[]) with ordinality given (prefix, place)
  where (select true from holdings where key >= prefix and key < left(prefix, -1) || '0' order by key limit 1) is null
    and (select true from closures where prefix = given.prefix and kind <> 'access' limit 1) is null
  order by place limit $2`);

const KEPT_FOR_OWNERS = prepared("select prefix from closures where admits = 'owner'");

const KEYS_OF_LINEAGE = prepared('select key from holdings where lineage_id = $1 order by key');

async function scan<Row>(sql: Sql, statement: Statement, ranges: readonly Range[], rest: unknown[]): Promise<Row[]> {
  return ranges.length === 0 ? [] : sql.query<Row>(statement, [...columns(ranges, ['from', 'to']), ...rest]);
}

export function readHoldings(sql: Sql, ranges: readonly Range[], limit?: number, notOf?: string): Promise<Holding[]> {
  return scan(sql, HOLDINGS, ranges, [limit, notOf]);
}

export function readRegistrations(sql: Sql, ranges: readonly Range[], limit?: number): Promise<Registration[]> {
  return scan(sql, REGISTRATIONS, ranges, [limit]);
}

/** Of a prefix's closures, the one that lasts longest comes last. */
export function readClosures(sql: Sql, ranges: readonly Range[]): Promise<(Closure & { userIds: string[] | null })[]> {
  return scan(sql, CLOSURES, ranges, [null]);
}

export function readStops(sql: Sql, ranges: readonly Range[], limit?: number): Promise<Stop[]> {
  return scan(sql, STOPS, ranges, [limit]);
}

/** The keys that someone waits for ahead of this waiter, or with no ticket, of a newcomer. */
export async function readQueued(sql: Sql, ranges: readonly Range[], ticket?: number, priority = 0): Promise<string[]> {
  return (await scan<{ key: string }>(sql, QUEUED, ranges, [null, ticket, priority])).map(({ key }) => key);
}

export function readLineageAndClock(
  sql: Sql,
  lineageId: string | undefined,
  ticket: number | undefined,
): Promise<{ now: number; recovery_until: string | null; holds_keys: boolean; waits_elsewhere: boolean }> {
  return queryOne(sql, LINEAGE_AND_CLOCK, [lineageId, ticket]);
}

export async function readPinnedKeys(sql: Sql, ranges: readonly Range[], limit?: number): Promise<string[]> {
  return (await scan<{ key: string }>(sql, PINNED, ranges, [limit])).map(({ key }) => key);
}

/** Those of these prefixes that are not closed and have no key held. A key that has just expired counts as held. */
export function readUnoccupied(sql: Sql, prefixes: readonly string[], limit?: number): Promise<string[]> {
  return queryColumn(sql, UNOCCUPIED, [prefixes, limit]);
}

export function readKeptForOwners(sql: Sql): Promise<string[]> {
  return queryColumn(sql, KEPT_FOR_OWNERS);
}

/** It may include keys that have just expired. */
export function readKeysOfLineage(sql: Sql, lineageId: string): Promise<string[]> {
  return queryColumn(sql, KEYS_OF_LINEAGE, [lineageId]);
}

export function indexBy<Row, Field extends keyof Row>(rows: readonly Row[], field: Field): Map<Row[Field], Row> {
  return new Map(rows.map((row) => [row[field], row]));
}
