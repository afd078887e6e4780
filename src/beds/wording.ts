/** The sentences from which conclusions are made. A name appears only where the context holds it. */
import type { DrainingView, LeaseView } from '../reservations/context/views.ts';
import type { Inventory, Labels } from './inventory/bed.ts';
import { keysOfBed, partOf } from './inventory/bed-keys.ts';
import { type BedContext, isClosed } from './status.ts';

export const ON_RECORD = 'This is what Leasehold has on record, which does not rule out use outside it.';

const LIST = new Intl.ListFormat('en-GB');
const MOST_LISTED = 100;

export function listed(names: readonly string[], most: number = MOST_LISTED): string {
  return LIST.format(names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Keeps a user's text on one line, and apart from our own words. */
export function quoted(text: string | null | undefined): string {
  return `"${(text ?? '').replace(/\s*[\r\n]\s*/g, ' ')}"`;
}

export function labelsInWords(labels: Labels): string {
  return Object.entries(labels)
    .map(([name, value]) => `${name}=${/[\r\n]/.test(value) ? quoted(value) : value}`)
    .join(', ');
}

function partsAre(keys: readonly string[]): string {
  return `${listed(keys.map(partOf))} ${keys.length === 1 ? 'is' : 'are'}`;
}

/** For example: bob's run run_1 ("nightly") since 2027-01-04T09:00:00.000Z. */
export function holderInWords({ holder, mine, run, label, since }: LeaseView): string {
  const yours = mine ? 'your ' : '';
  const whose = holder ? `${holder.name ?? 'a deleted user'}'s ` : yours;
  return `${whose}run ${run}${label ? ` (${quoted(label)})` : ''} since ${since}`;
}

/** The leases of each run, with the first of them, which stands for all. */
export function byRun(leases: readonly LeaseView[]): { first: LeaseView; keys: string[] }[] {
  const runs = new Map<string, { first: LeaseView; keys: string[] }>();
  for (const lease of leases) {
    const group = runs.get(lease.run) ?? { first: lease, keys: [] };
    runs.set(lease.run, group);
    group.keys.push(lease.key);
  }
  return [...runs.values()];
}

export function holdersInWords(leases: readonly LeaseView[]): string[] {
  const jobs = new Set(leases.flatMap(({ unfinished_job }) => unfinished_job ?? []));
  return [
    ...byRun(leases).map(({ first, keys }) => {
      const silence = first.silent_since ? `, silent since ${first.silent_since}` : '';
      return `${partsAre(keys)} held by ${holderInWords(first)}${silence}.`;
    }),
    ...[...jobs].map((job) => `Job ${job} is unfinished.`),
  ];
}

export function ownershipInWords({ registration }: BedContext): string[] {
  if (!registration) return [];
  if (registration.mine) return ['This bed is yours.'];
  return [`This bed has an owner${registration.owner?.name ? `, ${registration.owner.name}` : ''}.`];
}

export function closuresInWords({ closures: { maintenance, quarantine, cleaning, access } }: BedContext): string[] {
  const jobs = maintenance?.stop_jobs ? ', with no new jobs' : '';
  return [
    ...(maintenance ? [`It is under maintenance${jobs}: ${quoted(maintenance.reason)}.`] : []),
    ...(quarantine ? [`It is quarantined: ${quoted(quarantine.reason)}.`] : []),
    ...(cleaning ? ['It takes no new holder until it has been cleaned up.'] : []),
    ...(access ? ['It is kept for other users.'] : []),
  ];
}

/** Why a free key is given to nobody yet. For example: job job_1 is unfinished. */
function drainingInWords({ unfinished_job, stopping }: DrainingView): string {
  if (!stopping || unfinished_job) return `job ${unfinished_job} is unfinished`;
  return `the command of ${stopping.run} is still stopping, until ${stopping.until} at the latest`;
}

/** One line that accounts for every device and address of a bed. */
export function bedInWords(name: string, inventory: Inventory, bedContext: BedContext): string {
  const bed = inventory.beds.get(name);
  const { leases, draining, queued } = bedContext;
  const taken = new Set([...leases, ...draining].map(({ key }) => key));
  const free = bed ? keysOfBed(bed).filter((key) => !taken.has(key)) : [];
  const labels = labelsInWords(bed?.labels ?? {});
  return [
    `${name}${labels && ` (${labels})`}:`,
    ...(bed ? [] : ['It is not in the inventory, and takes no new leases.']),
    ...holdersInWords(leases),
    ...[...new Set(draining.map(drainingInWords))].map((cause) => {
      const keys = draining.filter((each) => drainingInWords(each) === cause).map(({ key }) => key);
      return `${partsAre(keys)} released, but ${cause}.`;
    }),
    ...(free.length > 0 ? [`${partsAre(free)} ${isClosed(bedContext) ? 'not held' : 'free'}.`] : []),
    ...(queued.length > 0 ? ['Someone is waiting for it.'] : []),
    ...closuresInWords(bedContext),
    ...ownershipInWords(bedContext),
  ].join(' ');
}
