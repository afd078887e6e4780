/**
 * Moves every open deadline with a step of the database's clock, so that each holder has the time that it counts on.
 *
 * A holder counts its window from when it was last heard. So it is always safe for a window to end that long from now.
 */
import type { Sql } from '../db/sql.ts';
import { isSeatSql } from '../leases/kinds.ts';
import { WRITTEN_NOW } from './history.ts';
import { type Incident, recordIncident } from './incidents.ts';

/** Each table whose rows have a `seen_at` and an `expires_at`, with the condition for a row that has a holder. */
export const TABLES_WITH_WINDOWS = { leases: 'not released', locks: 'not released' };

const STEP =
  '(select make_interval(secs => $1::float8 / 1000) as step, leasehold_now() as now, watched_since from continuity)';

// No row is moved past the present, since another process may have written it by the new clock. And a row from before
// the clock was watched may have missed a step ahead that this one undoes, so it is not moved back.
const SHIFT = `least(now - seen_at, case when step < interval '0' and seen_at < watched_since then interval '0' else step end)`;

const moveWindows = (table: string, isHeld: string): string => `
  update ${table} set seen_at = seen_at + ${SHIFT}, expires_at = expires_at + ${SHIFT} from ${STEP} clock
  where ${isHeld} and (expires_at is null or expires_at > least(now, now - step))`;

// The action log must explain each key's deadline, so a key that was moved gets an entry, at a time when it was held.
const RECORD_MOVED_KEYS = `
  with moved as (
    select key, origin, holder, expires_at, until from holdings join leases using (key)
    where until <> expires_at and not ${isSeatSql('key')}),
  listed as (update holdings set until = expires_at from moved where holdings.key = moved.key)
  insert into action_log (at, op, subject, user_id, run_id, lineage_id, until, reason)
  select least(leasehold_now(), until - interval '1 millisecond'), 'renew', key,
    (select user_id from runs where id = origin), origin, holder, expires_at, 'The database''s clock was stepped.'
  from moved order by key`;

const MOVE_MARKS = `
  update continuity set ${WRITTEN_NOW}, clock_steps = clock_steps + 1, marked_at = clock_timestamp(),
    watched_since = least(clock.watched_since + step, clock_timestamp()),
    held_until = case when held_until > now - step then held_until + step else least(held_until, now) end
  from ${STEP} clock`;

/** Times of things that have happened. One that lay ahead would keep a licence from being used until then. */
const PAST_TIMES = { authorizations: 'starts_at', pools: 'created_at' };

const MOVE_UPTIME = `update uptime set marked_at = leasehold_now(), marked_in_real_time = clock_timestamp()`;

/** Those tables must be locked. */
export async function correctStep(sql: Sql, stepMs: number): Promise<Incident> {
  for (const [table, isHeld] of Object.entries(TABLES_WITH_WINDOWS))
    await sql.query(moveWindows(table, isHeld), [stepMs]);
  await sql.query(RECORD_MOVED_KEYS);
  await sql.query(MOVE_MARKS, [stepMs]);
  await sql.query(MOVE_UPTIME);
  for (const [table, column] of stepMs < 0 ? Object.entries(PAST_TIMES) : []) {
    await sql.query(`update ${table} set ${column} = now from leasehold_now() now where ${column} > now`);
  }
  return recordIncident(sql, 'clock_step', { step_seconds: stepMs / 1000 });
}
