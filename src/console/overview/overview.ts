import { REFUSALS, type RefusalCode } from '../../basics/refusals.ts';
import { isBackupFailing } from '../../db/daily-backups.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { problem } from '../../http/pages/parts.ts';
import type { Page } from '../shell/page.ts';
import {
  code,
  count,
  empty,
  type Figure,
  figures,
  link,
  live,
  NONE,
  panel,
  path,
  sideBySide,
  table,
} from '../shell/parts.ts';
import type { Screen, Section } from '../shell/section.ts';
import { relative } from '../shell/times.ts';
import { isUnused, readPartsInUse } from '../shell/use.ts';
import { usagePanel } from './charts.ts';
import type { Seats } from './counts.ts';
import { incidentPanel } from './incidents.ts';

const HOME = { label: 'Overview', path: '/console/overview' };
const MOST_REFUSALS = 6;

const FIRST_STEPS = html`To sell licences, register an ${link('/console/applications', 'application')}, give it a
  ${link('/console/products', 'product')} and issue ${link('/console/codes', 'codes')}. To share lab equipment,
  add its ${link('/console/beds', 'beds')}.`;

const BACKUP_FAILED = "The daily backup failed, and is tried again every hour. The server's log says why.";

function seatFigure({ now }: Page, counted: Seats | null): Omit<Figure, 'label'> {
  if (!counted) return { value: NONE, note: 'being counted' };
  const { in_use, stopped, seats, counted_at } = counted;
  const age = now - Date.parse(counted_at) > 5000 && html`, ${relative(now, counted_at)}`;
  return {
    value: count(in_use),
    note: html`of ${count(seats)}${stopped > 0 && `, and ${count(stopped)} stopped`}${age}`,
  };
}

function seatPanel({ now }: Page, counted: Seats | null): Html {
  if (!counted) return panel('Seats in use', empty('Counting', 'There are many seats, so this takes a moment.'));
  const { latest, scanned } = counted;
  const list = table(
    { rows: latest },
    {
      Customer: (row) =>
        html`${link(path`/console/authorizations/${row.authorization_id}`, row.user_name ?? 'A deleted user')}<small>${row.product}</small>`,
      Device: (row) => row.device_name,
      Taken: (row) => relative(now, row.granted_at),
    },
    empty('No seat is in use', scanned === 0 ? FIRST_STEPS : 'A seat shows here while its program runs.'),
  );
  return panel('Seats in use', list, { lead: 'The latest to be taken.' });
}

/** The first sentence says what happened. The rest is for programs. */
const meaningOf = (error: RefusalCode): string => REFUSALS[error][1].replace(/(?<=\.) .*|`/g, '');

function refusalPanel(refusals: [RefusalCode, number][]): Html {
  const list = table(
    { rows: refusals.sort(([, a], [, b]) => b - a).slice(0, MOST_REFUSALS) },
    {
      Refusal: ([error]) => html`${code(error)}<small>${meaningOf(error)}</small>`,
      Times: ([, times]) => html`<strong class="number">${count(times)}</strong>`,
    },
    empty('Nothing has been refused'),
  );
  return panel('Refusals', list, { lead: 'The commonest since this server started.' });
}

async function show(page: Page): Promise<Screen> {
  const { counted, waiting, queued, running, unknown } = await page.read('GET /console/counts');
  const refusals = [...page.visit.request.server.traffic.refusals].filter(([, times]) => times > 0);
  const inUse = await readPartsInUse(page.site.services.db);
  const hasLab = inUse.lab || inUse.jobs;
  // A new installation is shown its first steps in the seats' panel.
  const hasSeats = inUse.licences || !hasLab;
  const more: Content[] = [];
  for (const { navigation = [], overview } of page.site.sections) {
    if (navigation.length === 0 || navigation.some(({ path }) => !isUnused(path, inUse)))
      more.push(await overview?.(page));
  }
  const labFigures: Figure[] = [
    { label: 'Queue', value: count(waiting), note: 'waiting runs' },
    { label: 'Jobs running', value: count(running), note: `${count(queued)} queued` },
    { label: 'Jobs unknown', value: count(unknown), note: 'outcome in doubt', tone: unknown > 0 ? 'warn' : undefined },
  ];
  return {
    title: 'Overview',
    body: live('overview', [
      (await isBackupFailing(page.site.services.metrics)) && problem(BACKUP_FAILED),
      figures([
        ...(hasSeats ? [{ label: 'Seats in use', ...seatFigure(page, counted) }] : []),
        {
          label: 'Refusals',
          value: count(refusals.reduce((sum, [, times]) => sum + times, 0)),
          note: 'since this server started',
        },
        ...(hasLab ? labFigures : []),
      ]),
      await incidentPanel(page),
      await usagePanel(page, hasSeats ? (counted?.in_use ?? 0) : undefined),
      sideBySide(hasSeats && seatPanel(page, counted), refusalPanel(refusals)),
      more,
    ]),
  };
}

export const overview: Section = {
  roles: ['admin'],
  navigation: [{ ...HOME, group: 'Home' }],
  routes: [{ path: HOME.path, show }],
};
