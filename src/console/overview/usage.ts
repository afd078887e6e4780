/** Seats in use and refusals, hour by hour. No request pays for it: each server notes them once a minute. */
import Type from 'typebox';
import { operation } from '../../http/operation.ts';
import { Strict, Time } from '../../http/schemas.ts';
import type { Traffic } from '../../http/traffic.ts';
import { repeat } from '../../runtime/repeat.ts';
import type { Services } from '../../runtime/services.ts';
import { COUNT_IN_USE } from './counts.ts';

export const PERIODS = {
  day: { steps: 24, step: '1 hour' },
  week: { steps: 28, step: '6 hours' },
  month: { steps: 30, step: '24 hours' },
} as const;
export const PeriodQuery = Strict({ period: Type.Enum(['day', 'week', 'month']) });

/** The start of each step, given `$1` steps of `$2`. The last is the present one. */
export const STEP_STARTS = `
  select date_bin($2::interval, (select leasehold_now()), 'epoch') - ago * $2::interval as "from"
  from generate_series(0, $1::int - 1) ago`;

const EVERY_MS = 60_000;
const THIS_HOUR = "date_bin('1 hour', (select leasehold_now()), 'epoch')";

const ADD_REFUSALS = `
  with old as (delete from hourly_usage where hour < ${THIS_HOUR} - interval '31 days')
  insert into hourly_usage (hour, refusals) values (${THIS_HOUR}, $1)
  on conflict (hour) do update set refusals = hourly_usage.refusals + excluded.refusals`;

// A count reads every seat, so only the server that finds it due makes one.
const TAKE_COUNT = `
  update hourly_usage set seats_counted_at = leasehold_now()
  where hour = ${THIS_HOUR} and (abs(epoch_ms(leasehold_now()) - epoch_ms(seats_counted_at)) < ${0.9 * EVERY_MS}) is not true
  returning hour`;

const READ_STEPS = `
  select "from", coalesce(max(most_seats_in_use), 0) as most_seats_in_use, coalesce(sum(refusals), 0)::bigint as refusals
  from (${STEP_STARTS}) steps left join hourly_usage on hour >= "from" and hour < "from" + $2::interval
  group by 1 order by 1`;

export class UsageRecorder {
  readonly #services: Services;
  readonly #traffic: Traffic;
  #recordedRefusals = 0;

  constructor(services: Services, traffic: Traffic) {
    this.#services = services;
    this.#traffic = traffic;
  }

  /** Gives a function that waits for its end. */
  start(): () => Promise<void> {
    return repeat(this.#services, { name: 'Recording the usage', pauseMs: () => EVERY_MS, work: () => this.record() });
  }

  /** This server's, since it last recorded them. */
  newRefusals(): number {
    return [...this.#traffic.refusals.values()].reduce((sum, times) => sum + times, 0) - this.#recordedRefusals;
  }

  async record(): Promise<void> {
    const { db } = this.#services;
    const refusals = this.newRefusals();
    await db.query(ADD_REFUSALS, [refusals]);
    this.#recordedRefusals += refusals;
    for (const { hour } of await db.query<{ hour: string }>(TAKE_COUNT)) {
      await db.query(
        `with seats as materialized (${COUNT_IN_USE})
         update hourly_usage set most_seats_in_use = in_use from seats where hour = $1 and in_use > most_seats_in_use`,
        [hour],
      );
    }
  }
}

export const usageOperation = (recorder: UsageRecorder) =>
  operation({
    route: 'GET /console/usage',
    summary: 'List the most seats in use, and the refusals, for each step of a period',
    scopes: ['admin'],
    query: PeriodQuery,
    answer: Type.Array(Type.Object({ from: Time, most_seats_in_use: Type.Integer(), refusals: Type.Integer() })),
    async run(tx, _, { query }) {
      const { steps, step } = PERIODS[query.period];
      const rows = await tx.query<{ from: string; most_seats_in_use: number; refusals: number }>(READ_STEPS, [
        steps,
        step,
      ]);
      const present = rows.at(-1);
      if (present) present.refusals += recorder.newRefusals();
      return rows;
    },
  });
