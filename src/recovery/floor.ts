/**
 * Moves a database that may have gone back in time past everything that it may have forgotten.
 *
 * The promise: afterwards no fencing token is given twice, and nothing is granted while a forgotten lease of ordinary
 * length may be open. It holds if the old primary had stopped beforehand.
 *
 * A seat's holder on record keeps running. Had the lost history given its seat to another, it would have released it,
 * or have passed a deadline that is no earlier than the one on record.
 */
import { BED_SPACE } from '../beds/inventory/bed-keys.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import { isSeatSql } from '../leases/kinds.ts';
import { NOW_IN_MICROSECONDS, WRITTEN_NOW } from './history.ts';
import { type HistoryChange, type Incident, recordIncident } from './incidents.ts';

/** Outlasts the longest lock, and the check-in at which a `leasehold run` learns that it holds nothing. */
const SHORTEST_HOLD_SECONDS = 120;

// The floor is the time in microseconds. No name is granted a million times a second, so it overtakes every token that
// followed an earlier floor, even one that this copy never saw. It stays below 2^53 until the year 2255. If the clock
// has been further ahead, the floor passes that time instead, by more than can lie between two marks.
const RAISE_FLOOR = `
  update continuity set ${WRITTEN_NOW}, system_id = (select system_identifier::text from pg_control_system()),
    timeline = current_timeline(), (floor, token_bound) = (
      select raised, raised from greatest(token_bound, $1) bound,
        cast(case when now > bound then now else bound + 5000000 end as bigint) raised)
  from cast(${NOW_IN_MICROSECONDS} as bigint) now`;

const HOLD = `
  with held as (
    update continuity set ${WRITTEN_NOW}, marks = floor, held_until = greatest(held_until,
      leasehold_now() + make_interval(secs => greatest(${SHORTEST_HOLD_SECONDS}, longest_ttl_seconds, $1::int)))
    returning floor, held_until)
  insert into recoveries (floor, at, held_until, after_entry)
  select floor, leasehold_now(), held_until, (select coalesce(max(id), 0) from action_log) from held
  returning held_until`;

// The lost history may have renewed these loans until now, so others wait as if it had. One whose deadline on record has
// passed may have gone to someone else instead, so its holder is not told that it may run on.
const EXTEND_LOANS = `
  update leases l set expires_at = greatest(l.expires_at, least(now + make_interval(secs => r.seconds),
      case when l.expires_at > now then grace_end(a.product_id, a.expires_at, a.trial) end)),
    revoked = l.expires_at <= now, state = case when l.expires_at <= now then 'revoked' else 'leased' end
  from renewed_loans r join authorizations a on a.id = r.key, leasehold_now() now
  where l.key = r.key and l.generation = r.generation and l.state = 'leased'
    and l.expires_at > (select max(seen_at) from leases)`;

// A key keeps its holder, who never sees the token and so carries on under the new one.
const RAISE_KEYS = `update leases set generation = (select floor from continuity) where not ${isSeatSql('key')}`;

// A holder under reclaim_after counts from its last check-in, which may have been lost.
const RESTART_SILENCES = `
  update leases set seen_at = leasehold_now() where key in (select key from holdings where reclaim_seconds is not null)`;

// Someone may have had a bed since. One that is held on record is cleaned up when it is released.
const CLEAN_BEDS = `
  insert into closures (prefix, kind, admits)
  select prefix, 'cleaning', 'nobody' from (
    select '${BED_SPACE}' || (bed ->> 'name') || '/' as prefix
    from json_array_elements((select beds from inventories order by version desc limit 1)) bed
    where bed ->> 'cleanup' is not null
    except select substring(key from '^${BED_SPACE}[^/]+/') from holdings) free
  on conflict do nothing`;

// A queued job may have been sent since, so it cannot end as one that never was. The tasks left behind do nothing.
const DOUBT_JOBS = `
  with pinned as (update job_pins set sent = true where not sent),
  doubted as (
    update jobs set status = case status when 'queued' then 'unknown' else status end, in_doubt = true, awaited = false,
      task_id = null, note = 'The database was recovered from an earlier state, and later news of this job may be lost.'
    where ended_at is null returning id)
  select count(*) as jobs_in_doubt from doubted`;

interface Known {
  /** The witness's, which may be above the database's own. */
  readonly tokenBound: number | undefined;
  readonly ttlSeconds: number;
}

/** The spaces and leases must be locked. A change that lost nothing raises the floor of seats and locks, and holds nothing. */
export async function recoverFrom(sql: Sql, change: HistoryChange, known: Known): Promise<Incident> {
  await sql.query(RAISE_FLOOR, [known.tokenBound]);
  if (change === 'upgrade' || change === 'lossless_failover') return recordIncident(sql, change);
  const hold = await queryOne<Pick<Incident, 'held_until'>>(sql, HOLD, [known.ttlSeconds]);
  for (const statement of [EXTEND_LOANS, RAISE_KEYS, RESTART_SILENCES, CLEAN_BEDS]) await sql.query(statement);
  const jobs = await queryOne<Pick<Incident, 'jobs_in_doubt'>>(sql, DOUBT_JOBS);
  return recordIncident(sql, change, { ...hold, ...jobs });
}
