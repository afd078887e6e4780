import type { BedView } from '../../beds/board/board.ts';
import { keysOfBed, partOf, prefixOf } from '../../beds/inventory/bed-keys.ts';
import { byRun } from '../../beds/wording.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, facts, live, panel, sideBySide, table } from '../shell/parts.ts';
import type { Screen, SectionRoute } from '../shell/section.ts';
import { duration, relative } from '../shell/times.ts';
import { usagePanel } from './chart.ts';
import { historyPanel } from './history.ts';
import { forceRelease, managingActions, managingButtons } from './managing.ts';
import { BED_PATH, BEDS, badgeOf, elapsed, holderOf, jobLink, mayManage, runWithLabel, tags } from './parts.ts';
import { cancelWait, queueTable, readQueue } from './queue.ts';
import { releaseButtons, reserveOrQueue, reservingActions } from './reserving.ts';

/** Anyone may know a job's id, but its page is for its submitter, the bed's owner and admins. */
const jobId = (page: Page, bed: BedView, id: string, mine = false): Html =>
  mine || mayManage(page, bed) ? jobLink(id) : code(id);

function holders(page: Page, bed: BedView): Html {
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
      '': ({ first }) => !first.mine && mayManage(page, bed) && forceRelease(page, bed, first),
    },
    empty('Nobody holds it'),
  );
}

function notices(page: Page, bed: BedView): Content {
  const { state, maintenance, quarantine, draining } = bed;
  const jobs = [...new Set(draining.flatMap(({ unfinished_job }) => unfinished_job ?? []))];
  const warnings = [
    state === 'removed' && 'It is no longer in the inventory, and takes no new leases.',
    state === 'cleaning' &&
      'It is being cleaned up after its last holder, and nobody gets it until that has succeeded.',
    state === 'restricted' && 'It is kept for other users.',
    maintenance &&
      `It is in maintenance, and only its owner or an admin can reserve it${maintenance.stop_jobs ? ', or send it jobs' : ''}: ${maintenance.reason}`,
    quarantine && `It is quarantined, and only its owner or an admin can reserve it: ${quarantine.reason}`,
    draining.some(({ stopping }) => stopping) && "It was released, but its former holder's command is still stopping.",
    ...jobs.map(
      (id) =>
        html`It was released, but ${jobId(page, bed, id)} may still be running. Nobody gets it until that job ends.`,
    ),
  ];
  return warnings.map((warning) => warning && html`<p class="notice warn">${warning}</p>`);
}

function howToReach({ addresses, devices }: BedView): Html {
  const property = ([name, value]: [string, unknown]): Html =>
    html`<p><span class="muted">${name}</span> ${code(typeof value === 'string' ? value : JSON.stringify(value))}</p>`;
  const each = Object.entries(devices).map(([name, properties]) => {
    const lines = Object.entries(properties).map(property);
    return [`Device ${name}`, lines.length > 0 ? lines : null];
  });
  return facts({
    Addresses: addresses.length > 0 && addresses.map((address) => html`<p>${code(address)}</p>`),
    ...Object.fromEntries(each),
  });
}

function details(bed: BedView): Html {
  const { cleanup, check, reclaim_after_seconds: reclaim } = bed;
  const owners = { yours: 'You', none: 'Nobody', other: bed.owner?.name ?? 'Another member' };
  return facts({
    Owner: owners[bed.ownership],
    Labels: tags(bed),
    'Clean-up': cleanup !== undefined && `By ${cleanup.executor}, after every holder`,
    Check: check !== undefined && `By ${check.executor}, every ${duration(check.every_seconds * 1000)} while idle`,
    'A silent run loses it after': reclaim !== undefined && duration(reclaim * 1000),
  });
}

async function show(page: Page): Promise<Screen> {
  const bed = await page.read('GET /beds/status', { query: { bed: page.query('name') } });
  const prefix = prefixOf(bed.name);
  const waiters = await readQueue(page, { prefix }, 'queue_cursor');
  const own = await readQueue(page, { prefix, mine: true, limit: 1, cursor: undefined });
  return {
    title: bed.name,
    parent: BEDS,
    badge: badge(...badgeOf(bed)),
    tools: [reserveOrQueue(page, bed, own.rows.length > 0), releaseButtons(page, bed), managingButtons(page, bed)],
    body: live('bed', [
      notices(page, bed),
      panel('Held by', holders(page, bed)),
      waiters.rows.length > 0 && panel('Waiting for it', queueTable(page, waiters)),
      bed.state !== 'removed' && sideBySide(panel('How to reach it', howToReach(bed)), panel('Details', details(bed))),
      await usagePanel(page, bed.name),
      await historyPanel(page, bed.name, keysOfBed(bed).length),
    ]),
  };
}

const { reserve, queue, release } = reservingActions;

export const bed: SectionRoute = {
  path: BED_PATH,
  show,
  actions: { reserve, queue, release, ...managingActions, cancel_wait: cancelWait },
};
