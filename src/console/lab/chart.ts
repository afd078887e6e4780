/** A bed's use and waiting times, as two bar charts over the same steps. */
import { PERIODS, type UsageStep } from '../../beds/board/usage.ts';
import type { Html } from '../../http/pages/html.ts';
import { bars, periodLinks } from '../shell/bars.ts';
import type { Page } from '../shell/page.ts';
import { empty, panel, plural, sideBySide } from '../shell/parts.ts';
import { duration } from '../shell/times.ts';

const WAIT_SCALES_SECONDS = [10, 30, 60, 120, 600, 1200, 3600, 7200, 6 * 3600, 12 * 3600, 24 * 3600];

const percent = (share: number): string => (share > 0 && share < 0.01 ? 'under 1%' : `${Math.round(share * 100)}%`);
const seconds = (amount: number): string => duration(amount * 1000);

const note = (step: UsageStep): string => plural(step.grants, 'run');

function charts(steps: readonly UsageStep[]): Html {
  const sum = (field: Exclude<keyof UsageStep, 'from'>): number =>
    steps.reduce((total, step) => total + step[field], 0);
  const grants = sum('grants');
  if (grants + sum('held_seconds') === 0)
    return empty('Not used in this period', 'Its use shows here once a run has held it.');
  const longest = Math.max(...steps.map((step) => step.longest_wait_seconds));
  const waits = `${seconds(sum('waited_seconds') / grants)} on average, ${seconds(longest)} at most`;
  return sideBySide(
    bars(steps, {
      title: 'Held',
      summary: `${percent(sum('held_seconds') / sum('seconds'))} of the time, with ${plural(grants, 'new run')}`,
      tone: 'busy',
      top: 1,
      value: (step) => (step.seconds > 0 ? step.held_seconds / step.seconds : 0),
      inWords: percent,
      note,
    }),
    bars(steps, {
      title: 'Waits',
      summary: longest > 0 ? waits : 'none, among the runs that got it',
      tone: 'warn',
      top: WAIT_SCALES_SECONDS.find((top) => top >= longest) ?? longest,
      value: (step) => step.longest_wait_seconds,
      inWords: seconds,
      note,
    }),
  );
}

export async function usagePanel(page: Page, bed: string): Promise<Html> {
  const period = page.query('period') ?? 'day';
  const { steps } = await page.read('GET /beds/usage', { query: { bed, period } });
  return panel('Use and waiting', charts(steps), {
    lead: `Over the last ${period}. Each step shows its longest wait. Times are in UTC.`,
    tools: periodLinks(page, PERIODS, period),
  });
}
