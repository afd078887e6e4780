/** Giving a bed back, and taking it back. */
import Type from 'typebox';
import { isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { Id } from '../../http/schemas.ts';
import type { Intent } from '../../reservations/actions.ts';
import { Reason } from '../../reservations/requests.ts';
import type { LeaseContext } from '../../reservations/sight.ts';
import { bedOf, bedsOf, type Inventory, keysOf, partOf, prefixOf } from '../inventory/bed.ts';
import { propertiesOf, refuseUnknown, standings } from '../standing.ts';
import { byRun, holderInWords, listed, ON_RECORD, quoted } from '../wording.ts';
import { type BedAction, BedName, bedAction, Devices, invalid, keysChanged, pickParts } from './action.ts';

const PERHAPS_GONE = 'It may have been released already, or taken back by its owner. See: leasehold bed facts BED';

function nothingToRelease(bed: string | undefined, predecessor: string | undefined): Refusal {
  const holder = predecessor ? `The lineage of ${predecessor} holds` : 'Your runs hold';
  return refuse('lease_unavailable', {
    reason: 'not_holder',
    detail: `${holder} ${bed ? `no part of ${bed}` : 'no bed'}, and only the holder may release one.`,
    fix: PERHAPS_GONE,
  });
}

function intendRelease(context: LeaseContext, bed?: string, predecessor?: string): Outcome<Intent> {
  const ofLineage = new Set(context.lineage.keys);
  const leases = context.leases.filter(
    ({ key, mine }) => (predecessor ? ofLineage.has(key) : mine) && (bed === undefined || bedOf(key) === bed),
  );
  if (!leases[0]) return nothingToRelease(bed, predecessor);
  // Where several of the user's lineages share the bed, the planner refuses the keys of the others.
  const requests = [{ op: 'release', keys: leases.map(({ key }) => key) }] as const;
  return predecessor ? { requests } : { requests, predecessor: leases[0].run };
}

export const release: BedAction = bedAction({
  summary: "Release one of the caller's beds, or all that a run's lineage holds",
  fields: { bed: Type.Optional(BedName), predecessor: Type.Optional(Id) },
  refusals: ['bed_not_found', 'lease_unavailable'],
  script({ bed, predecessor }, { inventory }) {
    if (bed !== undefined) {
      const intend = (context: LeaseContext): Outcome<Intent> =>
        refuseUnknown(bed, inventory, standings(context)(bed)) ?? intendRelease(context, bed, predecessor);
      return { prefixes: [prefixOf(bed)], intend };
    }
    if (predecessor === undefined) return invalid('bed or predecessor is required');
    return { prefixes: [], coversLineage: true, intend: (context) => intendRelease(context, bed, predecessor) };
  },
  report(_, { inventory }, run) {
    const released = new Set(keysChanged(run, 'release'));
    const names = bedsOf(released);
    const standingOf = standings(run.lease_context);
    const lines = names.map((name) => {
      const leases = standingOf(name).leases.filter(({ key }) => released.has(key));
      const jobs = [...new Set(leases.flatMap(({ unfinished_job }) => unfinished_job ?? []))];
      const warnings = jobs.map(
        (job) => ` Job ${job} is unfinished: if it was sent, nobody gets the bed until it ends.`,
      );
      return `Released ${name}: ${listed(leases.map(({ key }) => partOf(key)))}.${warnings.join('')}`;
    });
    return { beds: names.map((name) => propertiesOf(name, inventory)), conclusion: [...lines, ON_RECORD].join('\n') };
  },
  reword({ bed, predecessor }, refusal) {
    if (predecessor || refusal.fields.reason !== 'not_holder' || refusal.fields.fix === PERHAPS_GONE) return refusal;
    return refuse(refusal.error, {
      ...refusal.fields,
      detail: `Several of your lineages hold parts of ${bed}, and a run releases for one of them.`,
      fix: 'Release each with its run as predecessor (--run). For the runs, see: leasehold bed facts BED',
    });
  },
});

interface Eviction {
  readonly bed: string;
  readonly devices?: readonly string[];
  readonly expected_run?: string;
}

function keysToTakeBack(
  { bed, devices, expected_run }: Eviction,
  inventory: Inventory,
  context: LeaseContext,
): Outcome<string[]> {
  const standing = standings(context)(bed);
  const unknown = refuseUnknown(bed, inventory, standing);
  if (unknown) return unknown;
  const held = standing.leases.map(({ key }) => key);
  const listedKeys = keysOf(propertiesOf(bed, inventory));
  if (devices) return pickParts(bed, [...listedKeys, ...held], devices);
  const expected = standing.leases.filter(({ run }) => run === expected_run).map(({ key }) => key);
  // With nothing held the planner still gets a key, since who may ask is its decision and comes first.
  return [expected, held, listedKeys].find((keys) => keys.length > 0) ?? [`${prefixOf(bed)}device`];
}

export const forceRelease: BedAction = bedAction({
  summary: 'Take a bed back from its holder, as its owner or an admin',
  fields: {
    bed: BedName,
    devices: Type.Optional(Devices),
    reason: Type.Optional(Reason),
    expected_run: Type.Optional({ ...Id, description: 'Take back only what this run holds' }),
  },
  refusals: ['bed_not_found', 'lease_unavailable'],
  script: (order, { inventory }) => ({
    prefixes: [prefixOf(order.bed)],
    intend(context) {
      const keys = keysToTakeBack(order, inventory, context);
      const { reason, expected_run } = order;
      return isRefusal(keys) ? keys : { requests: [{ op: 'force_release', keys, reason, expected_run }] };
    },
  }),
  report({ bed, reason }, { inventory }, run) {
    const taken = new Set(keysChanged(run, 'force_release'));
    const lines = byRun(run.lease_context.leases.filter(({ key }) => taken.has(key))).map(
      ({ first, keys }) => `Took back ${listed(keys.map(partOf))} of ${bed}, held by ${holderInWords(first)}.`,
    );
    const effect = `No more of the former holder's jobs are sent there. The reason is on record: ${quoted(reason)}.`;
    return { beds: [propertiesOf(bed, inventory)], conclusion: [...lines, effect, ON_RECORD].join('\n') };
  },
});
