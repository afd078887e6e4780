/**
 * Moves every open deadline with a step of the database's clock, so that each holder has the time that it counts on.
 *
 * A holder counts its window from when it was last heard. So it is always safe for a window to end that long from now.
 */
import type { Sql } from '../db/sql.ts';
import { GUESS_WINDOW_SECONDS } from '../identity/guesses.ts';
import { isSeatSql } from '../leases/kinds.ts';
import { resetEarlyNotices } from '../licensing/authorizations/end-notices.ts';
import type { Reading } from './clock-watch.ts';
import { WRITTEN_NOW } from './history.ts';
import { type Incident, recordIncident } from './incidents.ts';

/** Each table whose rows have a `seen_at`, an `expires_at` and a `released`. */
export const TABLES_WITH_WINDOWS = ['leases', 'locks'];

/**
 * The ends of other spans of time, as table, column and which rows. Whatever sets one, or acts on its passing, must call
 * `tx.readClock()`. They are in the order in which other transactions lock them.
 */
export const TIMERS = [
  ['jobs', 'deadline_at', 'ended_at is null'],
  ['holdings', 'silence_due_at', 'true'],
  ['stops', 'until', 'true'],
  ['bed_care', 'check_due_at', 'true'],
  ['locks', 'observed_until', 'true'],
  ['waiters', 'aged_at', 'true'],
  // A guess reads no clock, and may be waiting for the leases.
  [
    'failed_guesses',
    'resets_at',
    `resets_at + step <= now + interval '${GUESS_WINDOW_SECONDS + 5} seconds'
      and source in (select source from failed_guesses for update skip locked)`,
  ],
];

const STEP = `(
  select make_interval(secs => $1::float8 / 1000) as step, from_epoch_ms($2) as now, watched_since from continuity) clock`;

// No row is moved past the present, since another process may have written it by the new clock. And a row from before
// the clock was watched may have missed a step ahead that this one undoes, so it is not moved back.
const SHIFT = `least(now - seen_at, case when step < interval '0' and seen_at < watched_since then interval '0' else step end)`;
const IS_MOVED = 'not released and (expires_at is null or expires_at > least(now, now - step))';

// A space's time limit counts from the grant, so that moves too. The action log must explain both times, so the key gets
// an entry, at a time when it was held. Only such a renewal has a reason.
const MOVE_TIMED_KEYS = `
  with moved as (
    update leases set granted_at = granted_at + ${SHIFT} from ${STEP}
    where ${IS_MOVED} and expires_at is not null and not ${isSeatSql('key')}
    returning key, origin, holder, now, expires_at as was, expires_at + ${SHIFT} as until),
  listed as (
    insert into holdings (key, lineage_id, until) select key, holder, until from moved
    on conflict (key) do update set until = excluded.until)
  insert into action_log (at, op, subject, user_id, run_id, lineage_id, until, reason)
  select least(now, was - interval '1 millisecond'), 'renew', key,
    (select user_id from runs where id = origin), origin, holder, until, 'The database''s clock was stepped.'
  from moved where until <> was order by key`;

const MOVE_WINDOWS = TABLES_WITH_WINDOWS.map(
  (table) =>
    `update ${table} set seen_at = seen_at + ${SHIFT}, expires_at = expires_at + ${SHIFT} from ${STEP} where ${IS_MOVED}`,
);

const MOVE_TIMERS = TIMERS.map(
  ([table, column, rows]) =>
    `update ${table} set ${column} = ${column} + step from ${STEP} where ${column} is not null and ${rows}`,
);

const MOVE_MARKS = `
  update continuity set ${WRITTEN_NOW}, stepped_ms = stepped_ms + $1, marked_at = from_epoch_ms($3),
    watched_since = least(clock.watched_since + step, from_epoch_ms($3)),
    held_until = case when held_until > now - step then held_until + step else least(held_until, now) end
  from ${STEP}`;

const MOVE_UPTIME = `update uptime set marked_at = leasehold_now(), marked_in_real_time = clock_timestamp()`;

/**
 * The spaces and the tables with windows must have been locked before the reading. Deadlines are moved as of that
 * reading, so a further step during the correction is noticed afterwards.
 */
export async function correctStep(sql: Sql, stepMs: number, { now, realMs }: Reading): Promise<Incident> {
  for (const move of [MOVE_TIMED_KEYS, ...MOVE_WINDOWS, ...MOVE_TIMERS]) await sql.query(move, [stepMs, now]);
  await sql.query(MOVE_MARKS, [stepMs, now, realMs]);
  await sql.query(MOVE_UPTIME);
  if (stepMs < 0) await resetEarlyNotices(sql);
  return recordIncident(sql, 'clock_step', { step_seconds: stepMs / 1000 });
}
