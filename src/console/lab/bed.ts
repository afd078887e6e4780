import type { BedView } from '../../beds/board/board.ts';
import { keysOfBed, partOf, prefixOf } from '../../beds/inventory/bed.ts';
import { byRun } from '../../beds/wording.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { LeaseView } from '../../reservations/context/views.ts';
import type { ControlOf } from '../shell/controls.ts';
import { button, dialog } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, facts, live, panel, table } from '../shell/parts.ts';
import type { Screen, SectionRoute } from '../shell/section.ts';
import { relative } from '../shell/times.ts';
import { usagePanel } from './chart.ts';
import { historyPanel } from './history.ts';
import { BED_PATH, BEDS, badgeOf, elapsed, holderOf, jobLink, runWithLabel, tags } from './parts.ts';
import { cancelWait, queueTable, readQueue } from './queue.ts';

const REASON = {
  name: 'reason',
  label: 'Reason',
  hint: 'It is kept on record, and the holder can read it.',
} satisfies ControlOf<'POST /beds/force_release'>;
const MAINTENANCE = [
  { name: 'reason', label: 'Reason', hint: 'Every member can read it.' },
  { name: 'stop_jobs', label: "Refuse the present holder's new jobs", type: 'checkbox' },
] satisfies ControlOf<'POST /beds/maintenance'>[];

/** It chooses the buttons to offer. The operations decide who may press them. */
const mayManage = (page: Page, bed: BedView): boolean => bed.ownership === 'yours' || page.visitor.role === 'admin';

/** Anyone may know a job's id, but its page is for its submitter, the bed's owner and admins. */
const jobId = (page: Page, bed: BedView, id: string, mine = false): Html =>
  mine || mayManage(page, bed) ? jobLink(id) : code(id);

function forceRelease(page: Page, bed: BedView, { run }: LeaseView): Html {
  return dialog(page, {
    action: 'force_release',
    subject: run,
    label: 'Force release',
    title: `Take ${bed.name} back?`,
    text: html`${code(run)} loses it at once, and no more of its jobs are sent. If the bed has changed hands, nothing happens.`,
    tone: 'danger',
    fields: [REASON],
  });
}

function holders(page: Page, bed: BedView): Html {
  const nobody =
    bed.state === 'free'
      ? empty('Nobody holds it', html`Reserve it for a command with ${code('leasehold run --bed BED -- COMMAND')}.`)
      : empty('Nobody holds it');
  const job = (keys: readonly string[]): Content => {
    const lease = bed.leases.find(({ key, unfinished_job }) => unfinished_job && keys.includes(key));
    return (
      lease?.unfinished_job && html`<small>Unfinished: ${jobId(page, bed, lease.unfinished_job, lease.mine)}</small>`
    );
  };
  return table(
    { rows: byRun(bed.leases) },
    {
      Run: ({ first }) => runWithLabel(first.run, first.label),
      Holder: ({ first }) => holderOf(first),
      Holds: ({ keys }) => [keys.map(partOf).join(', '), job(keys)],
      Since: ({ first }) => relative(page.now, first.since),
      'Last check-in': ({ first: { silent_since, checks_in, last_seen } }) =>
        silent_since
          ? badge(`silent for ${elapsed(page, silent_since)}`, 'bad')
          : checks_in !== false && relative(page.now, last_seen),
      '': ({ first }) => mayManage(page, bed) && forceRelease(page, bed, first),
    },
    nobody,
  );
}

function notices(page: Page, bed: BedView): Content {
  const { state, maintenance, quarantine, draining } = bed;
  const jobs = [...new Set(draining.flatMap(({ unfinished_job }) => unfinished_job ?? []))];
  const warnings = [
    state === 'removed' && 'It is no longer in the inventory, and takes no new leases.',
    maintenance &&
      `Only its owner or an admin can reserve it${maintenance.stop_jobs ? ', or send it jobs' : ''}: ${maintenance.reason}`,
    quarantine && `It is quarantined, and only its owner or an admin can reserve it: ${quarantine.reason}`,
    draining.some(({ stopping }) => stopping) && "It was released, but its former holder's command is still stopping.",
    ...jobs.map(
      (id) =>
        html`It was released, but ${jobId(page, bed, id)} may still be running. Nobody gets it until that job ends.`,
    ),
  ];
  return warnings.map((warning) => warning && html`<p class="notice warn">${warning}</p>`);
}

function tools(page: Page, bed: BedView): Content {
  const claim = (): Html =>
    dialog(page, {
      action: 'register',
      label: 'Claim',
      title: `Is ${bed.name} yours?`,
      text: 'Claim only a bed that you look after. Others can still reserve it; you see who does, and can take it back.',
    });
  const giveUp = (): Html =>
    dialog(page, {
      action: 'unregister',
      label: bed.ownership === 'yours' ? 'Give up' : 'Remove owner',
      title: `Leave ${bed.name} without an owner?`,
      text: 'Any member can then claim it.',
    });
  const maintenance = (): Html =>
    bed.maintenance || bed.quarantine
      ? button(page, { action: 'reopen', label: bed.maintenance ? 'End maintenance' : 'End quarantine' })
      : dialog(page, {
          action: 'close',
          label: 'Start maintenance',
          text: 'The present holder may finish. Then only the owner or an admin can reserve it.',
          fields: MAINTENANCE,
        });
  if (!mayManage(page, bed)) return bed.ownership === 'none' && claim();
  return [maintenance(), bed.ownership === 'none' ? claim() : giveUp()];
}

function details(bed: BedView): Html {
  const owners = { yours: 'You', none: 'Nobody', other: bed.owner?.name ?? 'Another member' };
  const property = ([name, value]: [string, unknown]): Html =>
    html`<p><span class="muted">${name}</span> ${code(typeof value === 'string' ? value : JSON.stringify(value))}</p>`;
  const devices = Object.entries(bed.devices).map(([name, properties]) => {
    const lines = Object.entries(properties).map(property);
    return [`Device ${name}`, lines.length > 0 ? lines : null];
  });
  return facts({
    Owner: owners[bed.ownership],
    Labels: tags(bed),
    Addresses: bed.addresses.length > 0 && bed.addresses.map((address) => html`<p>${code(address)}</p>`),
    ...Object.fromEntries(devices),
  });
}

async function show(page: Page): Promise<Screen> {
  const bed = await page.read('GET /beds/status', { query: { bed: page.query('name') } });
  const waiters = await readQueue(page, { prefix: prefixOf(bed.name) }, 'queue_cursor');
  return {
    title: bed.name,
    parent: BEDS,
    badge: live('state', badge(...badgeOf(bed))),
    tools: tools(page, bed),
    body: [
      live('holders', [
        notices(page, bed),
        panel('Held by', holders(page, bed)),
        waiters.rows.length > 0 && panel('Waiting for it', queueTable(page, waiters)),
      ]),
      live('usage', await usagePanel(page, bed.name)),
      panel('Details', details(bed)),
      live('history', await historyPanel(page, bed.name, keysOfBed(bed).length)),
    ],
  };
}

export const bed: SectionRoute = {
  path: BED_PATH,
  show,
  actions: {
    force_release: {
      done: 'The bed is taken back, and your reason is on record.',
      run: (page) =>
        page.call('POST /beds/force_release', {
          body: {
            bed: page.query('name'),
            reason: page.visit.field(REASON.name),
            expected_run: page.visit.field('subject'),
          },
        }),
    },
    close: {
      done: 'The bed is in maintenance.',
      run: (page) =>
        page.call('POST /beds/maintenance', { body: { bed: page.query('name'), ...page.values(MAINTENANCE) } }),
    },
    reopen: {
      done: 'The bed is open to everyone again.',
      run: (page) => page.call('POST /beds/maintenance', { body: { bed: page.query('name'), reason: null } }),
    },
    register: {
      done: 'The bed is yours.',
      run: (page) => page.call('POST /beds/register', { body: { bed: page.query('name') } }),
    },
    unregister: {
      done: 'The bed has no owner now.',
      run: (page) => page.call('POST /beds/unregister', { body: { bed: page.query('name') } }),
    },
    cancel_wait: cancelWait,
  },
};
