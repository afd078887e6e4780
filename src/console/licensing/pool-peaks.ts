/** The most seats of a pool that were in use at once. It is worked out from the seats' history, so it misses no moment. */
import Type, { type Static } from 'typebox';
import { operation } from '../../http/operation.ts';
import type { Html } from '../../http/pages/html.ts';
import { Time } from '../../http/schemas.ts';
import type { Pool } from '../../licensing/pools/pools.ts';
import { isSeatOf } from '../../licensing/pools/seat-keys.ts';
import { refuseUnlessManager } from '../../licensing/teams/managers.ts';
import { PERIODS, PeriodQuery, STEP_STARTS } from '../overview/usage.ts';
import { bars, evenTop, periodLinks } from '../shell/bars.ts';
import type { Page } from '../shell/page.ts';
import { count, panel, plural } from '../shell/parts.ts';

const Peaks = Type.Array(Type.Object({ from: Time, most_in_use: Type.Integer() }));
type Peaks = Static<typeof Peaks>;

/** A long history takes long to read. A reading that took over `QUICK_MS` is reused for this many times as long. */
const REUSE_FACTOR = 200;
const QUICK_MS = 100;

// Each grant tells when the window before it closed, and the lease row tells that of the latest. Changes at one instant
// are summed first, so a seat that changes hands counts once.
const READ_PEAKS = `
  with steps as (${STEP_STARTS}),
  windows as (
    select held.* from leases l, lateral (
      select granted_at, device_hash, lead(previous_ended_at, 1, l.expires_at) over (order by generation) as ended_at
      from tombstones where authorization_id = l.key) held
    where ${isSeatOf('$3')} and device_hash is not null and ended_at > (select min("from") from steps)),
  levels as (
    select at, sum(sum(change)) over (order by at) as level from (
      select granted_at, 1 from windows union all select ended_at, -1 from windows union all select "from", 0 from steps
    ) changes (at, change) group by at)
  select "from", max(level)::int as most_in_use
  from steps join levels on "from" = date_bin($2::interval, at, 'epoch') group by 1 order by 1`;

export function poolPeaksOperation() {
  const slowReadings = new Map<string, Peaks>();
  return operation({
    route: 'GET /console/pools/:id/peaks',
    summary: "List the most of a pool's seats that were in use at once, for each step of a period",
    scopes: ['license:read'],
    query: PeriodQuery,
    answer: Peaks,
    async run(tx, caller, { params, query }) {
      const refusal = !caller.scopes.includes('support') && (await refuseUnlessManager(tx, caller, params.id));
      if (refusal) return refusal;
      const { steps, step } = PERIODS[query.period];
      const name = `${params.id} ${query.period}`;
      const start = performance.now();
      const peaks = slowReadings.get(name) ?? (await tx.query<Peaks[number]>(READ_PEAKS, [steps, step, params.id]));
      const tookMs = performance.now() - start;
      if (tookMs > QUICK_MS) {
        slowReadings.set(name, peaks);
        setTimeout(() => slowReadings.delete(name), tookMs * REUSE_FACTOR).unref();
      }
      return peaks;
    },
  });
}

export async function peakPanel(page: Page, { pool_id, seats }: Pool): Promise<Html> {
  const period = page.query('period') ?? 'month';
  const steps = await page.read('GET /console/pools/:id/peaks', { params: { id: pool_id }, query: { period } });
  const peak = Math.max(...steps.map((step) => step.most_in_use));
  const isFull = peak > 0 && peak >= seats;
  const chart = bars(steps, {
    title: 'In use at once',
    summary: `${count(peak)} at most, and the pool has ${plural(seats, 'seat')}`,
    tone: isFull ? 'warn' : 'busy',
    top: evenTop(Math.max(peak, seats)),
    value: (step) => step.most_in_use,
    inWords: count,
  });
  return panel('Peak use', chart, {
    lead: `Over the last ${period}.${isFull ? ' Every seat was taken at times, so the team may need more.' : ''}`,
    tools: periodLinks(page, PERIODS, period),
  });
}
