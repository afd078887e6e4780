/** Every read here is a scan of given ranges of an index, so its cost does not depend on what is held elsewhere. */
import { columns, prepared, queryOne, type Sql, type Statement } from '../db/sql.ts';
import { readPins } from '../leases/pins.ts';
import { exactly, pathsTo, type Range, under } from './names.ts';
import { WANTS_WITH_WAITERS } from './queue.ts';
import type { Space } from './spaces.ts';
import type { Closure, Holding, Line, Registration, World } from './world.ts';

/** `select` sees each range as `lo` and `hi`, and gives at most `$3` rows for it. */
const inRanges = (select: string): Statement =>
  prepared(`select found.* from unnest($1::id[], $2::id[]) ranges (lo, hi), lateral (${select} limit $3) found`);

const HOLDINGS = inRanges(`
  select h.key, l.generation, l.holder as "lineageId", l.origin as "runId", r.label, r.user_id as "userId",
    (select name from users where id = r.user_id) as "userName", epoch_ms(l.granted_at) as since,
    epoch_ms(l.expires_at) as until, epoch_ms(l.seen_at) as "lastSeen"
  from holdings h,
    lateral (select * from leases where key = h.key limit 1) l,
    lateral (select label, user_id from runs where id = l.origin limit 1) r
  where h.key >= lo and h.key < hi and (h.until is null or h.until > (select leasehold_now()))
    and r.user_id is distinct from $4
  order by h.key`);

const REGISTRATIONS = inRanges(`
  select prefix, owner_id as "ownerId", (select name from users where id = owner_id) as "ownerName"
  from registrations where prefix >= lo and prefix < hi order by prefix`);

const CLOSURES = inRanges(`
  select prefix, admits, reason, stop_jobs from closures where prefix >= lo and prefix < hi
  order by prefix, admits desc`);

const PINNED = inRanges(
  `select distinct key from job_pins where key >= lo and key < hi and key like '%/%' order by key`,
);

const LINES = inRanges(`
  select key, array_agg(distinct user_id::text) as "userIds", bool_or(admin) as "anyAdmin"
  from ${WANTS_WITH_WAITERS}
  where key >= lo and key < hi and ($4::bigint is null or ticket < $4)
    and not stalled and lapses_at > (select served_ms())
  group by key order by key`);

const LINEAGE_AND_CLOCK = prepared(`
  select epoch_ms(now) as now,
    (select true from holdings where lineage_id = $1 and (until is null or until > now)
      order by lineage_id, key limit 1) is not null as "holdsKeys",
    exists (select from waiters where lineage_id = $1 and ticket is distinct from $2
      and lapses_at > (select served_ms())) as "waitsElsewhere"
  from leasehold_now() now`);

// `0` is the character after `/`, so the range holds just the keys under the prefix.
const FIRST_VACANT = prepared(`
  select prefix from unnest($1::id[]) with ordinality given (prefix, place)
  where (select true from holdings where key >= prefix and key < left(prefix, -1) || '0' order by key limit 1) is null
    and (select true from closures where prefix = given.prefix limit 1) is null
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

export async function readPinnedKeys(sql: Sql, ranges: readonly Range[], limit?: number): Promise<string[]> {
  return (await scan<{ key: string }>(sql, PINNED, ranges, [limit])).map(({ key }) => key);
}

/** The first of these prefixes that are not closed and have no key held. A key that has just expired counts as held. */
export async function readFirstVacant(sql: Sql, prefixes: readonly string[], count: number): Promise<string[]> {
  return (await sql.query<{ prefix: string }>(FIRST_VACANT, [prefixes, count])).map(({ prefix }) => prefix);
}

export async function readKeptForOwners(sql: Sql): Promise<string[]> {
  return (await sql.query<{ prefix: string }>(KEPT_FOR_OWNERS)).map(({ prefix }) => prefix);
}

/** It may include keys that have just expired. */
export async function readKeysOfLineage(sql: Sql, lineageId: string): Promise<string[]> {
  return (await sql.query<{ key: string }>(KEYS_OF_LINEAGE, [lineageId])).map(({ key }) => key);
}

export function indexBy<Row, Field extends keyof Row>(rows: readonly Row[], field: Field): Map<Row[Field], Row> {
  return new Map(rows.map((row) => [row[field], row]));
}

export interface Scope {
  readonly spaces: ReadonlyMap<string, Space>;
  readonly keys: readonly string[];
  /** Everything under these is read. */
  readonly prefixes?: readonly string[];
  /** Under these it matters only whether another user holds a key, so a few such leases are enough. */
  readonly claims?: readonly string[];
}

export interface Standpoint {
  readonly userId: string;
  readonly lineageId: string;
  /** The run's place in the queue, if it has one. */
  readonly ticket?: number;
}

const LEASES_SHOWN_UNDER_A_CLAIM = 10;

/** The spaces must be locked. */
export async function readWorld(
  sql: Sql,
  { spaces, keys, prefixes = [], claims = [] }: Scope,
  { userId, lineageId, ticket }: Standpoint,
): Promise<World> {
  const ranges = [...keys.map(exactly), ...prefixes.map(under)];
  const above = pathsTo([...keys, ...prefixes, ...claims]);
  const around = [...above.map(exactly), ...prefixes.map(under)];
  const [held, rivals, registrations, closures, lines, pinned, { now, ...lineage }] = await Promise.all([
    readHoldings(sql, ranges),
    // The run may itself free as many of them as it names keys.
    readHoldings(sql, claims.map(under), keys.length + LEASES_SHOWN_UNDER_A_CLAIM, userId),
    readRegistrations(sql, [...around, ...claims.map(under)]),
    scan<Closure>(sql, CLOSURES, around, [null]),
    scan<Line>(sql, LINES, ranges, [null, ticket]),
    readPinnedKeys(sql, ranges),
    queryOne<World['lineage'] & { now: number }>(sql, LINEAGE_AND_CLOCK, [lineageId, ticket]),
  ]);
  const current = [...held, ...rivals].filter(({ until }) => until === null || until > now);
  const jobsOn = [...pinned, ...rivals.map(({ key }) => key)];
  return {
    now,
    spaces,
    lineage,
    holdings: indexBy(current, 'key'),
    pins: jobsOn.length > 0 ? await readPins(sql, jobsOn) : new Map(),
    registrations: indexBy(registrations, 'prefix'),
    closures: indexBy(closures, 'prefix'),
    lines: indexBy(lines, 'key'),
  };
}
