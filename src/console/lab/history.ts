import { partOf, prefixOf } from '../../beds/inventory/bed-keys.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { HistoryEntry } from '../../reservations/log/history.ts';
import type { Page, Rows } from '../shell/page.ts';
import { badge, code, empty, panel, type Tone, table } from '../shell/parts.ts';
import { moment, relative } from '../shell/times.ts';
import { who } from './parts.ts';

const EVENTS_ON_A_PAGE = 12;
const MOST_ENTRIES = 1000;

const EVENTS: Readonly<Record<string, [words: string, tone: Tone]>> = {
  acquire: ['reserved', 'busy'],
  release: ['released', 'good'],
  force_release: ['force-released', 'bad'],
  register: ['got an owner', 'quiet'],
  unregister: ['lost its owner', 'quiet'],
  assign: ['given an owner', 'quiet'],
  close: ['maintenance began', 'warn'],
  quarantine: ['quarantined', 'bad'],
  unquarantine: ['quarantine ended', 'quiet'],
  reopen: ['maintenance ended', 'quiet'],
};

type Event = HistoryEntry & { parts: string[] };

/** The log has an entry for each key. A person reads one for each thing that a run did. */
function eventsOf(entries: readonly HistoryEntry[]): Event[] {
  const events = new Map<string, Event>();
  for (const entry of entries) {
    const id = `${entry.run} ${entry.op} ${entry.previous_run}`;
    const event = events.get(id) ?? { ...entry, parts: [] };
    events.set(id, event);
    event.parts.unshift(partOf(entry.subject));
  }
  return [...events.values()];
}

function details({ reason, previous_run, parts }: Event): Content {
  if (!reason && !parts[0]) return undefined;
  const what = [parts.join(', '), previous_run && html` from ${code(previous_run)}`];
  return reason ? html`${reason}<small>${what}</small>` : html`<span class="muted">${what}</span>`;
}

/** The last run's entries may go on past this page, so they are left for the next. */
function wholeEvents(page: Page, entries: Rows<HistoryEntry>): Rows<Event> {
  const whole = entries.rows.slice(0, entries.rows.findLastIndex(({ run }) => run !== entries.rows.at(-1)?.run) + 1);
  const last = whole.at(-1);
  if (!entries.next || !last) return { ...entries, rows: eventsOf(entries.rows) };
  return { ...page.paging(`${last.entry}`), rows: eventsOf(whole) };
}

export async function historyPanel(page: Page, bed: string, keyCount: number): Promise<Html> {
  const limit = Math.min(MOST_ENTRIES, EVENTS_ON_A_PAGE * Math.max(1, keyCount));
  const entries = await page.list('GET /leases/history', { query: { prefix: prefixOf(bed), limit } });
  return panel(
    'History',
    table(
      wholeEvents(page, entries),
      {
        Event: ({ op }) => badge(...(EVENTS[op] ?? [op, 'quiet'])),
        When: ({ at }) => html`${moment(at)}<small>${relative(page.now, at, Number.POSITIVE_INFINITY)}</small>`,
        By: ({ mine, user_name, run }) => html`${who(mine, user_name)}<small>${code(run)}</small>`,
        Details: details,
      },
      empty('Nothing has happened yet', 'Every reservation, release and change of owner is kept here.'),
    ),
  );
}
