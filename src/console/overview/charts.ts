import type { Html } from '../../http/pages/html.ts';
import { bars, evenTop, periodLinks } from '../shell/bars.ts';
import type { Page } from '../shell/page.ts';
import { count, panel, sideBySide } from '../shell/parts.ts';
import { PERIODS } from './usage.ts';

/** `inUseNow` is undefined where seats are not shown. It may be newer than the latest minute's count. */
export async function usagePanel(page: Page, inUseNow: number | undefined): Promise<Html> {
  const period = page.query('period') ?? 'day';
  const steps = await page.read('GET /console/usage', { query: { period } });
  const seatsOf = (step: (typeof steps)[number]): number =>
    Math.max(step.most_seats_in_use, step === steps.at(-1) ? (inUseNow ?? 0) : 0);
  const mostSeats = Math.max(...steps.map(seatsOf));
  const refusals = steps.map((step) => step.refusals);
  const charts = sideBySide(
    inUseNow !== undefined &&
      bars(steps, {
        title: 'Seats in use',
        summary: `${count(mostSeats)} at most`,
        tone: 'busy',
        top: evenTop(mostSeats),
        value: seatsOf,
        inWords: count,
      }),
    bars(steps, {
      title: 'Refusals',
      summary: `${count(refusals.reduce((sum, each) => sum + each))} on all servers`,
      tone: 'warn',
      top: evenTop(Math.max(...refusals)),
      value: (step) => step.refusals,
      inWords: count,
    }),
  );
  return panel(`The last ${period}`, charts, {
    lead: 'Noted once a minute. Times are in UTC.',
    tools: periodLinks(page, PERIODS, period),
  });
}
