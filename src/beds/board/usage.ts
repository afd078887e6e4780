/** How much a bed was held, and how long its runs had waited, from the action log. It names nobody. */

import Type, { type Static } from 'typebox';
import type { Sql } from '../../db/sql.ts';
import { Time } from '../../http/schemas.ts';
import { isAbout } from '../../reservations/log/search.ts';

export const PERIODS = {
  hour: { steps: 30, stepSeconds: 120 },
  day: { steps: 24, stepSeconds: 3600 },
  week: { steps: 28, stepSeconds: 6 * 3600 },
} as const;
type Period = keyof typeof PERIODS;

const UsageStep = Type.Object({
  from: Time,
  seconds: Type.Number({ description: 'Its length. The last step ends now' }),
  held_seconds: Type.Number({ description: 'How long any part of the bed was held' }),
  grants: Type.Integer({ description: 'Runs that were granted a part of it' }),
  waited_seconds: Type.Number({ description: 'By all of those runs together' }),
  longest_wait_seconds: Type.Number(),
});
export type UsageStep = Static<typeof UsageStep>;

export const Usage = Type.Object({ steps: Type.Array(UsageStep) });
export type Usage = Static<typeof Usage>;

// Each key's log is read back only to its last entry before the period, which says whether it began held.
const USAGE = `
  with clock as materialized (
    select now, date_bin($3::interval, now, 'epoch') - ($2::int - 1) * $3::interval as start from leasehold_now() now),
  entries as materialized (
    select entry.* from clock, unnest($1::id[]) key, lateral (
      select op, run_id, at, lead(at, 1, now) over (order by subject, id) as next_at from action_log
      where ${isAbout('key')} and id >= coalesce(
        (select id from action_log where ${isAbout('key')} and at < start order by subject desc, id desc limit 1),
        0)) entry
    where op = 'acquire'),
  held as materialized (select range_agg(tstzrange(at, greatest(at, next_at))) as spans from entries),
  grants as (
    select date_bin($3::interval, at, 'epoch') as "from", count(*) as grants, sum(wait) as waited, max(wait) as longest
    from (select distinct run_id, at from entries) granted, lateral (
      select greatest(0, round((epoch_ms(at) - epoch_ms(created_at)) / 1000)) as wait from runs where id = run_id limit 1) run
    group by 1)
  select "from", (epoch_ms(until) - epoch_ms("from")) / 1000 as seconds,
    (select coalesce(sum(epoch_ms(upper(span)) - epoch_ms(lower(span))), 0) / 1000
      from held, unnest(spans * tstzmultirange(tstzrange("from", until))) span) as held_seconds,
    coalesce(grants, 0) as grants, coalesce(waited, 0) as waited_seconds, coalesce(longest, 0) as longest_wait_seconds
  from clock cross join generate_series(start, now, $3::interval) "from"
    cross join least("from" + $3::interval, now) until left join grants using ("from")
  order by "from"`;

export async function readUsage(sql: Sql, keys: readonly string[], period: Period): Promise<Usage> {
  const { steps, stepSeconds } = PERIODS[period];
  return { steps: await sql.query<UsageStep>(USAGE, [keys, steps, `${stepSeconds} seconds`]) };
}
