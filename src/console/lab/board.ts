import { isRefusal } from '../../basics/refusals.ts';
import type { BedView, Board } from '../../beds/board/board.ts';
import type { Condition } from '../../beds/board/conditions.ts';
import { parseSelector, selects } from '../../beds/selectors.ts';
import { byRun, labelsInWords } from '../../beds/wording.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { hidden } from '../../http/pages/parts.ts';
import type { Choice } from '../shell/controls.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, count, empty, link, live, pager, panel, plural, type Tone } from '../shell/parts.ts';
import type { Screen, SectionRoute } from '../shell/section.ts';
import { BEDS, badgeOf, bedLink, elapsed, holderOf, tags } from './parts.ts';
import { cancelWait, queueTable, readQueue } from './queue.ts';
import { releaseButtons, reserveAnyDialog, reserveButton, reservingActions } from './reserving.ts';

const BEDS_ON_A_PAGE = 48;

const CONDITION_LINKS: readonly [Condition, label: string, Tone][] = [
  ['free', 'Free', 'good'],
  ['held', 'Held', 'busy'],
  ['silent', 'Silent', 'bad'],
  ['queued', 'Spoken for', 'busy'],
  ['draining', 'Draining', 'warn'],
  ['cleaning', 'Cleaning', 'warn'],
  ['maintenance', 'Maintenance', 'quiet'],
  ['quarantined', 'Quarantined', 'bad'],
  ['restricted', 'Restricted', 'quiet'],
];

const WHOSE: readonly Choice[] = [
  ['', 'All beds'],
  ['held', 'Mine'],
  ['owned', 'Owned by me'],
];

function conditionCounts(page: Page, { total, counts }: Board): Html {
  const countLink = (condition: Condition | undefined, label: string, amount: number, tone?: Tone): Html =>
    html`<a class="${tone}" href="${page.here({ condition, cursor: undefined })}"
      ${condition === page.query('condition') && html`aria-current="true"`}><span>${label}</span> <b>${count(amount)}</b></a>`;
  return html`<nav class="counts" aria-label="Beds by condition">
    ${countLink(undefined, 'All beds', total)}
    ${CONDITION_LINKS.map(([condition, label, tone]) => countLink(condition, label, counts[condition], counts[condition] > 0 ? tone : 'quiet'))}
  </nav>`;
}

function holderLines(page: Page, { leases }: BedView): Content {
  const [longest, ...others] = byRun(leases).sort((a, b) => a.first.since.localeCompare(b.first.since));
  if (!longest) return undefined;
  const { since, run, label } = longest.first;
  const silence = leases.find(({ silent_since }) => silent_since)?.silent_since;
  return html`<p><strong>${holderOf(longest.first) ?? 'Held'}</strong> for
      <time datetime="${since}" title="Since ${since}">${elapsed(page, since)}</time>${others.length > 0 && `, and ${plural(others.length, 'other run')}`}</p>
    ${label && html`<p class="clipped">${label}</p>`}
    <p class="clipped muted">${code(run)}</p>
    ${silence && html`<p class="alarm">No check-in for ${elapsed(page, silence)}</p>`}`;
}

const IDLE: Partial<Record<BedView['state'], string>> = {
  free: 'Ready to reserve',
  draining: 'Released, but its work has not ended',
  queued: 'Kept for a run in the queue',
  cleaning: 'Being cleaned up after its last holder',
  restricted: 'Kept for other users',
  removed: 'No longer in the inventory',
};

function tile(page: Page, bed: BedView): Html {
  const [word, tone] = badgeOf(bed);
  const notes = [
    bed.ownership === 'yours' && 'You are its owner',
    bed.leases.some(({ unfinished_job }) => unfinished_job) && 'Job under way',
    bed.wanted && 'Has a queue',
  ].filter(Boolean);
  return html`<li class="${tone}">
    <header><h2>${bedLink(bed.name)}</h2>${badge(word, tone)}</header>
    <div>
      ${IDLE[bed.state] && html`<p class="muted">${IDLE[bed.state]}</p>`}
      ${bed.maintenance && html`<p>${bed.maintenance.reason}</p>`}
      ${bed.quarantine && html`<p>${bed.quarantine.reason}</p>`}
      ${holderLines(page, bed)}
    </div>
    ${notes.length > 0 && html`<small>${notes.join(' · ')}</small>`}
    <footer>${bed.state === 'free' && reserveButton(page, bed, 'secondary')}${releaseButtons(page, bed)}</footer>${tags(bed)}
  </li>`;
}

function emptyBoard(page: Page): Html {
  if (['q', 'mine', 'condition', 'cursor'].some((name) => page.query(name))) {
    return empty('No bed matches', link(BEDS.path, 'Show all beds'));
  }
  const publisher = page.visitor.role === 'admin' ? 'Describe them in a YAML file, and run' : 'An admin adds them with';
  return empty('No beds yet', html`${publisher} ${code('leasehold bed publish FILE')}.`);
}

function filterForm(page: Page): Html {
  return html`<form class="bed-filter" method="get">
    ${hidden('condition', page.query('condition') ?? '')}
    <input type="search" name="q" value="${page.query('q')}" maxlength="255" autocapitalize="none" spellcheck="false"
      aria-label="Name or label" placeholder="Name or label">
    <select name="mine" aria-label="Whose">
      ${WHOSE.map(([value, label]) => html`<option value="${value}" ${value === page.query('mine') && 'selected'}>${label}</option>`)}
    </select>
    <button class="secondary">Filter</button>
  </form>`;
}

/** What was searched for, as a selector. Plain words stand for the labels that all their beds share. */
function selectorFor(q: string | undefined, beds: readonly BedView[]): string | undefined {
  if (q === undefined) return undefined;
  const selector = parseSelector(q);
  if (!isRefusal(selector) && beds.every(({ labels }) => selects(selector, labels))) return q;
  const shared = Object.entries(beds[0]?.labels ?? {}).filter(([name, value]) =>
    beds.every(({ labels }) => labels[name] === value),
  );
  return labelsInWords(Object.fromEntries(shared));
}

async function show(page: Page): Promise<Screen> {
  const [q, condition, cursor, mine] = ['q', 'condition', 'cursor', 'mine'].map((name) => page.query(name));
  const found = await page.read('GET /beds', {
    query: { q, condition, cursor, mine: mine === 'owned', holding: mine === 'held', limit: BEDS_ON_A_PAGE },
  });
  const waits = await readQueue(page, { mine: true }, 'queue_cursor');
  const tiles = found.beds.map((bed) => tile(page, bed));
  return {
    title: BEDS.label,
    lead: 'Who is on what, as Leasehold has it on record.',
    tools: [filterForm(page), found.total > 0 && reserveAnyDialog(page, selectorFor(q, found.beds))],
    body: [
      waits.rows.length > 0 && panel('You are waiting', queueTable(page, waits)),
      live('counts', conditionCounts(page, found)),
      live('beds', [
        tiles.length > 0
          ? html`<ul class="board" aria-label="Beds">${tiles}</ul>`
          : html`<div class="table">${emptyBoard(page)}</div>`,
        pager(page.paging(found.next_cursor)),
      ]),
    ],
  };
}

const { reserve, reserve_any, release } = reservingActions;

export const board: SectionRoute = {
  path: BEDS.path,
  show,
  actions: { reserve, reserve_any, release, cancel_wait: cancelWait },
};
