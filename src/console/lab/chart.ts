/** A bed's use and waiting times, as two bar charts over the same steps. */
import { PERIODS, type UsageStep } from '../../beds/board/usage.ts';
import { type Html, html } from '../../http/pages/html.ts';
import type { Page } from '../shell/page.ts';
import { empty, panel, plural, sideBySide, type Tone } from '../shell/parts.ts';
import { duration } from '../shell/times.ts';
import { segments } from './parts.ts';

const WHEN = new Intl.DateTimeFormat('en-GB', {
  weekday: 'short',
  hour: '2-digit',
  minute: '2-digit',
  timeZone: 'UTC',
});
const WAIT_SCALES_SECONDS = [10, 30, 60, 120, 600, 1200, 3600, 7200, 6 * 3600, 12 * 3600, 24 * 3600];

interface Series {
  readonly title: string;
  readonly summary: string;
  readonly tone: Tone;
  readonly top: number;
  value(step: UsageStep): number;
  inWords(value: number): string;
}

const when = (step?: UsageStep): string => (step ? WHEN.format(new Date(step.from)) : '');
const percent = (share: number): string => (share > 0 && share < 0.01 ? 'under 1%' : `${Math.round(share * 100)}%`);
const seconds = (amount: number): string => duration(amount * 1000);

function bars(steps: readonly UsageStep[], { title, summary, tone, top, value, inWords }: Series): Html {
  const width = 100 / steps.length;
  const drawn = steps.map((step, index) => {
    const height = value(step) > 0 ? Math.max(1.5, (100 * value(step)) / top) : 0;
    return html`<g><title>${when(step)} UTC: ${inWords(value(step))}, ${plural(step.grants, 'run')}</title>
      <rect class="slot" x="${index * width}%" width="${width}%" height="100%"/>
      <rect x="${(index + 0.14) * width}%" y="${100 - height}%" width="${0.72 * width}%" height="${height}%" rx="2"/></g>`;
  });
  return html`<figure class="bars ${tone}">
    <figcaption><strong>${title}</strong> <span class="muted">${summary}</span></figcaption>
    <div class="scale" aria-hidden="true"><span>${inWords(top)}</span><span>${inWords(top / 2)}</span><span>0</span></div>
    <svg role="img" aria-label="${title}: ${summary}"><line x2="100%"/><line x2="100%" y1="50%" y2="50%"/>${drawn}</svg>
    <div class="times" aria-hidden="true"><span>${when(steps[0])}</span><span>${when(steps[Math.floor(steps.length / 2)])}</span><span>now</span></div>
  </figure>`;
}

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
    }),
    bars(steps, {
      title: 'Waited',
      summary: longest > 0 ? waits : 'not at all',
      tone: 'warn',
      top: WAIT_SCALES_SECONDS.find((top) => top >= longest) ?? longest,
      value: (step) => step.longest_wait_seconds,
      inWords: seconds,
    }),
  );
}

export async function usagePanel(page: Page, bed: string): Promise<Html> {
  const period = page.query('period') ?? 'day';
  const { steps } = await page.read('GET /beds/usage', { query: { bed, period } });
  const periods = Object.keys(PERIODS).map((each) => [each, each] as const);
  return panel('Use and waiting', charts(steps), {
    lead: `Over the last ${period}. Each step shows its longest wait. Times are in UTC.`,
    tools: segments(page, 'period', periods, period),
  });
}
