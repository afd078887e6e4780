import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { QueryOf } from '../shell/calls.ts';
import { dialog } from '../shell/forms.ts';
import type { Page, Rows } from '../shell/page.ts';
import { badge, code, empty, link, live, panel, table } from '../shell/parts.ts';
import { rowAction } from '../shell/records.ts';
import type { Action, SectionRoute } from '../shell/section.ts';
import type { Waiter } from './operations.ts';
import { bedsOrKeys, elapsed, QUEUE, runWithLabel, who } from './parts.ts';

const NOBODY_WAITS = empty(
  'Nobody is waiting',
  html`Join the queue from the page of a bed that is taken, or with ${code('leasehold run --wait')}.`,
);

export function readQueue(
  page: Page,
  query?: QueryOf<'GET /console/queue'>,
  cursorName?: string,
): Promise<Rows<Waiter>> {
  return page.list('GET /console/queue', { query, cursorName });
}

function place({ position, stalled }: Waiter): Html {
  if (stalled) return html`${badge('stalled', 'warn')}<small>A bed that it needs is closed</small>`;
  return position === 1 ? badge('next', 'good') : badge(`no. ${position}`);
}

/** The keys may be only some of those that would do. */
const waitsFor = ({ keys, choice }: Waiter): Content =>
  choice ? html`${choice}<small>Such as ${bedsOrKeys(keys)}</small>` : bedsOrKeys(keys);

/** Its page must have the action `cancel_wait`. */
export function queueTable(page: Page, waiters: Rows<Waiter>): Html {
  const cancel = ({ run }: Waiter): Html =>
    dialog(page, {
      action: 'cancel_wait',
      subject: run,
      label: 'Cancel run',
      title: 'Cancel this run?',
      text: html`${code(run)} loses its place in the queue.`,
      tone: 'danger',
    });
  return table(
    waiters,
    {
      Run: ({ run, label }) => runWithLabel(run, label),
      Place: (waiter) => [place(waiter), waiter.priority > 0 && html`<small>priority ${waiter.priority}</small>`],
      User: ({ mine, user_name }) => who(mine, user_name),
      'Waits for': waitsFor,
      Waited: ({ since }) => elapsed(page, since),
      '': (waiter) => (waiter.mine || page.visitor.role === 'admin') && cancel(waiter),
    },
    NOBODY_WAITS,
  );
}

export async function queueSummary(page: Page, limit: number): Promise<Html> {
  const { rows } = await readQueue(page, { limit, cursor: undefined });
  const summary = table(
    { rows },
    {
      User: ({ mine, user_name }) => who(mine, user_name),
      'Waits for': waitsFor,
      Waited: ({ since }) => elapsed(page, since),
    },
    NOBODY_WAITS,
  );
  return panel('Longest in the queue', summary, { tools: link(QUEUE.path, 'Whole queue') });
}

export const cancelWait: Action = rowAction('POST /runs/:id/cancel', 'The run is cancelled.');

export const queue: SectionRoute = {
  path: QUEUE.path,
  actions: { cancel_wait: cancelWait },
  show: async (page) => ({
    title: QUEUE.label,
    lead: 'By priority, and then first come, first served. A place counts only the runs ahead that want the same thing.',
    body: live('queue', queueTable(page, await readQueue(page))),
  }),
};
