/** What the lab's pages share. Each part shows the fields that an answer has, and so decides nothing about who may see what. */
import type { BedView } from '../../beds/board/board.ts';
import { bedOf } from '../../beds/inventory/bed-keys.ts';
import { type Content, type Html, href, html } from '../../http/pages/html.ts';
import type { LeaseView } from '../../reservations/context/views.ts';
import type { Page } from '../shell/page.ts';
import { code, link, path, type Tone } from '../shell/parts.ts';
import type { NavLink } from '../shell/section.ts';
import { duration } from '../shell/times.ts';

export const BEDS: NavLink = { label: 'Beds', path: '/console/beds' };
export const QUEUE: NavLink = { label: 'Queue', path: '/console/queue' };
export const JOBS: NavLink = { label: 'Jobs', path: '/console/jobs' };
export const BED_PATH = '/console/bed';

const MOST_SHOWN = 3;

/** The name is in the query, since a bed may be called `..`. */
export const bedPath = (name: string): string => href(BED_PATH, { name });
export const bedLink = (name: string): Html => link(bedPath(name), name);
export const jobLink = (id: string): Html => link(path`/console/jobs/${id}`, code(id));
export const elapsed = ({ now }: Page, since: string): string => duration(now - Date.parse(since));

/** It chooses the buttons to offer. The operations decide who may press them. */
export const mayManage = (page: Page, bed: BedView): boolean =>
  bed.ownership === 'yours' || page.visitor.role === 'admin';

/** The beds of some keys. A key that is no bed's stands for itself. */
export function bedsOrKeys(keys: readonly string[]): Content {
  const all = [...new Map(keys.map((key) => [bedOf(key) ?? key, bedOf(key) !== undefined]))];
  const shown = all
    .slice(0, MOST_SHOWN)
    .map(([name, isBed], index) => [index > 0 && ', ', isBed ? bedLink(name) : code(name)]);
  return [shown, all.length > MOST_SHOWN && html` <span class="muted">and more</span>`];
}

/** `name` is undefined where the viewer may not know it, and null for a user who has been deleted. */
export function who(mine: boolean, name: string | null | undefined): string | undefined {
  if (mine) return 'You';
  return name === null ? 'A deleted user' : name;
}

export const holderOf = ({ mine, holder }: LeaseView): string | undefined => who(mine, holder?.name);

export function runWithLabel(run: string, label: string | null | undefined): Html {
  return html`${code(run)}${label && html`<small>${label}</small>`}`;
}

const BADGES: Readonly<Record<BedView['state'], [word: string, tone: Tone]>> = {
  free: ['free', 'good'],
  held: ['held', 'busy'],
  partly_held: ['partly held', 'busy'],
  draining: ['draining', 'warn'],
  queued: ['spoken for', 'busy'],
  maintenance: ['maintenance', 'quiet'],
  quarantined: ['quarantined', 'bad'],
  cleaning: ['cleaning', 'warn'],
  restricted: ['restricted', 'quiet'],
  removed: ['removed', 'quiet'],
};

export function badgeOf({ state, leases }: BedView): [word: string, tone: Tone] {
  const silent = BADGES[state][1] === 'busy' && leases.some(({ silent_since }) => silent_since);
  return silent ? ['silent', 'bad'] : BADGES[state];
}

export function tags({ labels }: BedView): Content {
  const all = Object.entries(labels).map(([name, value]) => html`<li>${name}=${value}</li>`);
  return all.length > 0 ? html`<ul class="tags" aria-label="Labels">${all}</ul>` : undefined;
}
