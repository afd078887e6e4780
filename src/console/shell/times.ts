/** Every time is shown in UTC, and says so. */
import { type Html, html } from '../../http/pages/html.ts';

type Moment = string | number;

const HOUR_MS = 3_600_000;

const format = (options: Intl.DateTimeFormatOptions): ((at: Moment) => string) => {
  const formatter = new Intl.DateTimeFormat('en-GB', { ...options, timeZone: 'UTC' });
  return (at) => formatter.format(new Date(at));
};

const exactly = format({ dateStyle: 'medium', timeStyle: 'medium' });
const dayOf = format({ dateStyle: 'medium' });
export const shortDay: (at: Moment) => string = format({ day: 'numeric', month: 'short' });
export const clockTime: (at: Moment) => string = format({ timeStyle: 'medium' });

function stamp(at: Moment, text: string): Html {
  return html`<time datetime="${new Date(at).toISOString()}" title="${exactly(at)} UTC">${text}</time>`;
}

/** Such as `45 s`, `12 min`, `3 h 5 min` or `6 days`. */
export function duration(ms: number): string {
  const seconds = Math.round(Math.abs(ms) / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds} s`;
  if (hours === 0) return `${minutes} min`;
  if (hours >= 48) return `${Math.floor(hours / 24)} days`;
  return minutes % 60 === 0 ? `${hours} h` : `${hours} h ${minutes % 60} min`;
}

/** As `duration`, for a wait or the time to a deadline, which must never read shorter than it is. */
export function roundedUp(ms: number): string {
  const unitMs = ms > 48 * HOUR_MS ? 24 * HOUR_MS : ms > 60_000 ? 60_000 : 1000;
  return duration(Math.ceil(ms / unitMs) * unitMs);
}

export const day = (at: Moment): Html => stamp(at, dayOf(at));
export const endDay = ({ expires_at }: { expires_at: string | null }): Html | string =>
  expires_at ? day(expires_at) : 'Never';
export const moment = (at: Moment): Html => stamp(at, `${exactly(at)} UTC`);

/** Rounded up to the second, so that whoever waits until then has waited long enough. */
export const deadlineText = (at: Moment): string => `${exactly(Math.ceil(new Date(at).getTime() / 1000) * 1000)} UTC`;
export const deadline = (at: Moment): Html => stamp(at, deadlineText(at));

/** Such as `12 min ago` or `in 45 s`. Beyond `withinMs`, the day. */
export function relative(now: number, at: Moment, withinMs = 7 * 24 * HOUR_MS): Html {
  const ms = new Date(at).getTime() - now;
  if (Math.abs(ms) > withinMs) return day(at);
  if (ms <= 0 && ms > -1000) return stamp(at, 'just now');
  return stamp(at, ms < 0 ? `${duration(ms)} ago` : `in ${roundedUp(ms)}`);
}
