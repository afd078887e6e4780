import { type Content, html } from '../../http/pages/html.ts';
import { INCIDENT_KINDS, type Incident } from '../../recovery/incidents.ts';
import type { Page } from '../shell/page.ts';
import { panel, plural, table } from '../shell/parts.ts';
import { duration, moment, relative } from '../shell/times.ts';

const MOST_SHOWN = 5;
const SHOWN_FOR_MS = 30 * 86_400_000;

function effect({ step_seconds: step, held_until, jobs_in_doubt }: Incident): Content {
  if (step !== null) {
    return `It went ${duration(Math.abs(step) * 1000)} ${step > 0 ? 'ahead' : 'back'}. Open deadlines were moved with it.`;
  }
  if (!held_until) return 'Nothing had to wait.';
  const jobs = jobs_in_doubt > 0 && ` ${plural(jobs_in_doubt, 'job')} put in doubt.`;
  return html`Holders on record kept running. New grants held until ${moment(held_until)}.${jobs}`;
}

/** Nothing, unless there has been one lately. */
export async function incidentPanel(page: Page): Promise<Content> {
  const { incidents } = await page.read('GET /admin/incidents', { query: { limit: MOST_SHOWN } });
  const rows = incidents.filter(({ at }) => page.now - Date.parse(at) < SHOWN_FOR_MS);
  if (rows.length === 0) return undefined;
  const list = table(
    { rows },
    {
      Incident: (row) => html`${INCIDENT_KINDS[row.kind]}<small>${effect(row)}</small>`,
      When: (row) => relative(page.now, row.at),
    },
    html``,
  );
  return panel('Database incidents', list, {
    lead: 'After a recovery, repeat any revocation or refund that was lost.',
  });
}
