/** Giving a bed back, and taking it back. */
import Type from 'typebox';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { Id } from '../../http/schemas.ts';
import { type LeaseContext, readContext } from '../../reservations/context/context.ts';
import { readKeysOfLineage } from '../../reservations/context/rows.ts';
import { isRunningCommand, type LeaseView } from '../../reservations/context/views.ts';
import { Reason } from '../../reservations/rules/requests.ts';
import type { Inventory } from '../inventory/bed.ts';
import { BED_SPACE, bedOf, bedsOf, keysOfBed, partOf, prefixOf } from '../inventory/bed-keys.ts';
import { contextByBed, propertiesOf, refuseUnknown } from '../status.ts';
import { byRun, holderInWords, listed, ON_RECORD, quoted } from '../wording.ts';
import { BedName, bedAction, Devices, keysChanged, loadBed, pickParts } from './action.ts';

const PERHAPS_GONE = 'It may have been released already, or taken back by its owner. See: leasehold bed facts BED';

function nothingToRelease(bed: string | undefined, predecessor: string | undefined): Refusal {
  const holder = predecessor ? `The lineage of ${predecessor} holds` : 'Your runs hold';
  return refuse('lease_unavailable', {
    reason: 'not_holder',
    detail: `${holder} ${bed ? `no part of ${bed}` : 'no bed'}, and only the holder may release one.`,
    fix: PERHAPS_GONE,
  });
}

/** Many pipelines share one account, so the user's name alone does not show that the bed is this caller's. */
function commandIsRunning(bed: string | undefined, run: string): Refusal {
  return refuse('lease_unavailable', {
    reason: 'held',
    detail: `${bed} is held by ${run}, a "leasehold run" whose command is still running.`,
    fix: `It releases the bed when its command ends. To stop that command: leasehold bed release --run ${run}`,
  });
}

function stoppingInWords(leases: readonly LeaseView[]): string[] {
  const seconds = Math.max(0, ...leases.filter(isRunningCommand).map(({ stop_seconds = 0 }) => stop_seconds));
  return seconds > 0 ? [`Nobody gets the bed until the command on it has stopped, or ${seconds} s have passed.`] : [];
}

function leasesToRelease(
  { bed, predecessor }: { bed?: string; predecessor?: string },
  context: LeaseContext,
): LeaseView[] {
  const ofLineage = new Set(context.lineage.keys);
  return context.leases.filter(
    ({ key, mine }) => (predecessor ? ofLineage.has(key) : mine) && (bed === undefined || bedOf(key) === bed),
  );
}

export const release = bedAction({
  summary: "Release one of the caller's beds, or all that a run's lineage holds",
  fields: { bed: Type.Optional(BedName), predecessor: Type.Optional(Id) },
  async load({ parameters: { bed, predecessor } }, sql, actor) {
    if (bed !== undefined) return readContext(sql, actor, { prefixes: [prefixOf(bed)] });
    if (predecessor === undefined) return invalid('bed or predecessor is required');
    const held = await readKeysOfLineage(sql, actor.lineageId);
    return readContext(sql, actor, { keys: held.filter((key) => key.startsWith(BED_SPACE)) });
  },
  requests({ parameters, inventory }, context) {
    const { bed, predecessor } = parameters;
    const leases = leasesToRelease(parameters, context);
    const running = predecessor ? undefined : leases.find(isRunningCommand);
    if (running) return commandIsRunning(bed, running.run);
    if (leases.length > 0) return [{ op: 'release', keys: leases.map(({ key }) => key) }];
    return (
      (bed === undefined ? undefined : refuseUnknown(bed, inventory, context)) ?? nothingToRelease(bed, predecessor)
    );
  },
  // Where several of the user's lineages share the bed, the rules refuse the keys of the others.
  predecessor: ({ parameters }, context) => leasesToRelease(parameters, context)[0]?.run,
  report({ inventory }, run) {
    const released = new Set(keysChanged(run, 'release'));
    const names = bedsOf(released);
    const contextOf = contextByBed(run.lease_context);
    const lines = names.map((name) => {
      const leases = contextOf(name).leases.filter(({ key }) => released.has(key));
      const jobs = [...new Set(leases.flatMap(({ unfinished_job }) => unfinished_job ?? []))];
      const warnings = jobs.map(
        (job) => ` Job ${job} is unfinished: if it was sent, nobody gets the bed until it ends.`,
      );
      return `Released ${name}: ${listed(leases.map(({ key }) => partOf(key)))}.${warnings.join('')}`;
    });
    const stopping = stoppingInWords(run.lease_context.leases.filter(({ key }) => released.has(key)));
    return {
      beds: names.map((name) => propertiesOf(name, inventory)),
      conclusion: [...lines, ...stopping, ON_RECORD].join('\n'),
    };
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

interface ForceRelease {
  readonly bed: string;
  readonly devices?: readonly string[];
  readonly expected_run?: string;
}

function keysToTakeBack(
  { bed, devices, expected_run }: ForceRelease,
  inventory: Inventory,
  context: LeaseContext,
): Outcome<string[]> {
  const unknown = refuseUnknown(bed, inventory, context);
  if (unknown) return unknown;
  const bedContext = contextByBed(context)(bed);
  const held = bedContext.leases.map(({ key }) => key);
  const listedKeys = keysOfBed(propertiesOf(bed, inventory));
  if (devices) return pickParts(bed, [...listedKeys, ...held], devices);
  const expected = bedContext.leases.filter(({ run }) => run === expected_run).map(({ key }) => key);
  // With nothing held the rules still get a key, since who may ask is their decision and comes first.
  return [expected, held, listedKeys].find((keys) => keys.length > 0) ?? [`${prefixOf(bed)}device`];
}

export const force_release = bedAction({
  summary: 'Take a bed back from its holder, as its owner or an admin',
  fields: {
    bed: BedName,
    devices: Type.Optional(Devices),
    reason: Type.Optional(Reason),
    expected_run: Type.Optional(Type.String({ ...Id, description: 'Take back only what this run holds' })),
  },
  load: loadBed,
  requests({ parameters, inventory }, context) {
    const keys = keysToTakeBack(parameters, inventory, context);
    const { reason, expected_run } = parameters;
    return isRefusal(keys) ? keys : [{ op: 'force_release', keys, reason, expected_run }];
  },
  report({ parameters: { bed, reason }, inventory }, run) {
    const taken = new Set(keysChanged(run, 'force_release'));
    const leases = run.lease_context.leases.filter(({ key }) => taken.has(key));
    const lines = byRun(leases).map(
      ({ first, keys }) => `Took back ${listed(keys.map(partOf))} of ${bed}, held by ${holderInWords(first)}.`,
    );
    const effect = `No more of the former holder's jobs are sent there. The reason is on record: ${quoted(reason)}.`;
    return {
      beds: [propertiesOf(bed, inventory)],
      conclusion: [...lines, ...stoppingInWords(leases), effect, ON_RECORD].join('\n'),
    };
  },
});
