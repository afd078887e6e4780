/** What needs looking after now. A finding counts only if it is read again under the space's lock. */
import { prepared, type Sql } from '../../db/sql.ts';

const NOW = '(select leasehold_now())';

/** `0` is the character after `/`, so the range holds just the keys under the bed's prefix. */
const anyIn = (table: string, condition = 'true'): string => `
  (select true from ${table} where key >= bed.prefix and key < left(bed.prefix, -1) || '0' and ${condition}
    order by key limit 1) is not null`;
const closed = (condition: string): string =>
  `(select true from closures where prefix = bed.prefix and ${condition} limit 1) is not null`;

// A check gives way to maintenance and to waiters, who do not count on a quarantined bed.
const BEGIN = `
  select prefix, step from (
    select prefix, 'cleanup' as step from closures where kind = 'cleaning'
    union all
    select prefix, 'check' from bed_care bed where check_due_at <= ${NOW}
      and not ${closed("kind in ('cleaning', 'maintenance')")} and (not ${anyIn('wants')} or ${closed("kind = 'quarantine'")})) bed
  where not (${anyIn('holdings')} or ${anyIn('job_pins', 'sent')} or ${anyIn('stops', `until > ${NOW}`)}
    or ${closed('still_running')} or (select job_id from bed_care where prefix = bed.prefix) is not null)`;

const CONCLUDE = `
  select prefix, 'conclude' from bed_care bed where job_id is not null and (
    select ended_at is not null or (deadline_at <= ${NOW} and status = 'unknown' and not ${closed("kind = 'quarantine'")})
    from jobs where id = job_id)`;

/** The keys under reclaim_after whose holder has been silent that long, and that a force release can take. */
export const RECLAIMABLE = `
  from holdings h, lateral (select origin, seen_at from leases where key = h.key limit 1) lease,
    lateral (select ('bed/' || split_part(h.key, '/', 2) || '/')::id as prefix) bed
  where reclaim_seconds is not null and seen_at + make_interval(secs => reclaim_seconds) <= ${NOW}
    and not ${anyIn('job_pins')} and not ${closed('still_running')}`;

// Nothing is done to a bed during a recovery's hold, since a forgotten holder may still be using it.
const ALL = `
  select * from (${BEGIN} union all ${CONCLUDE} union all select distinct prefix, 'reclaim' ${RECLAIMABLE}) due
  where not exists (select from continuity where held_until > ${NOW})`;
const READ_ALL = prepared(ALL);
const READ_ONE = prepared(`${ALL} and prefix = $1`);

export interface Due {
  readonly prefix: string;
  readonly step: 'cleanup' | 'check' | 'conclude' | 'reclaim';
}

export function readDue(sql: Sql, prefix?: string): Promise<Due[]> {
  return prefix === undefined ? sql.query(READ_ALL) : sql.query(READ_ONE, [prefix]);
}
