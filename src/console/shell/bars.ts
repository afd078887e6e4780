/** A bar chart over equal steps of time that end now, and the links that choose its period. */
import { type Html, html } from '../../http/pages/html.ts';
import type { Choice } from './controls.ts';
import type { Page } from './page.ts';
import type { Tone } from './parts.ts';

const UTC = { timeZone: 'UTC' } as const;
const HOUR = new Intl.DateTimeFormat('en-GB', { ...UTC, weekday: 'short', hour: '2-digit', minute: '2-digit' });
const DAY = new Intl.DateTimeFormat('en-GB', { ...UTC, day: 'numeric', month: 'short' });

export interface Series<Step> {
  readonly title: string;
  readonly summary: string;
  readonly tone: Tone;
  readonly top: number;
  value(step: Step): number;
  inWords(value: number): string;
  /** More about a step, for its tooltip. */
  note?(step: Step): string;
}

/** The top of a scale of whole numbers, whose half is whole too. */
export function evenTop(most: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most)) - 1);
  return Math.max(1, Math.ceil(most / unit)) * unit;
}

export function bars<Step extends { from: string }>(steps: readonly Step[], series: Series<Step>): Html {
  const { title, summary, tone, top, value, inWords, note } = series;
  const format = steps.every(({ from }) => from.includes('T00:00:00')) ? DAY : HOUR;
  const when = (step?: Step): string => (step ? format.format(new Date(step.from)) : '');
  const width = 100 / steps.length;
  const drawn = steps.map((step, index) => {
    const height = value(step) > 0 ? Math.max(1.5, (100 * value(step)) / top) : 0;
    return html`<g><title>${when(step)} UTC: ${inWords(value(step))}${note && `, ${note(step)}`}</title>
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

export function periodLinks(page: Page, periods: object, current: string): Html {
  return segments(
    page,
    'period',
    Object.keys(periods).map((each) => [each, each]),
    current,
  );
}

/** Links that set one field of the page's query. */
export function segments(page: Page, name: string, choices: readonly Choice[], current: string): Html {
  const links = choices.map(
    ([value, label]) =>
      html`<a href="${page.here({ [name]: value, cursor: undefined })}" ${value === current && html`aria-current="true"`}>${label}</a>`,
  );
  return html`<nav class="segments" aria-label="Choose a ${name}">${links}</nav>`;
}
