/** Owning a bed, and keeping it for its owner. */
import Type from 'typebox';
import { invalid } from '../../basics/refusals.ts';
import { Reason, type Request } from '../../reservations/rules/requests.ts';
import type { Inventory } from '../inventory/bed.ts';
import { prefixOf } from '../inventory/bed-keys.ts';
import { bedNotFound, contextByBed, propertiesOf, refuseUnknown } from '../status.ts';
import { holdersInWords, ON_RECORD, quoted } from '../wording.ts';
import { BedName, type BedReport, bedAction, loadBed } from './action.ts';

function reportOn(bed: string, inventory: Inventory, ...lines: string[]): BedReport {
  return { beds: [propertiesOf(bed, inventory)], conclusion: [...lines, ON_RECORD].join('\n') };
}

export const register = bedAction({
  summary: 'Become the owner of a bed that has none',
  fields: { bed: BedName },
  load: loadBed,
  requests: ({ parameters: { bed }, inventory }) =>
    inventory.beds.has(bed) ? [{ op: 'register', prefix: prefixOf(bed) }] : bedNotFound(bed, inventory),
  report: ({ parameters: { bed }, inventory }) =>
    reportOn(bed, inventory, `${bed} is yours. Others can still reserve it; you see who does, and can take it back.`),
});

export const unregister = bedAction({
  summary: 'Leave a bed without an owner, as its owner or an admin',
  fields: { bed: BedName, reason: Type.Optional(Reason) },
  load: loadBed,
  requests: ({ parameters: { bed, reason }, inventory }, context) =>
    refuseUnknown(bed, inventory, context) ?? [{ op: 'unregister', prefix: prefixOf(bed), reason }],
  report({ parameters: { bed }, inventory }, run) {
    const kept = contextByBed(run.lease_context)(bed).closures.maintenance;
    const note = kept ? ' It stays under maintenance until an admin or its next owner ends that.' : '';
    return reportOn(bed, inventory, `${bed} has no owner now.${note}`);
  },
});

export const maintenance = bedAction({
  summary: 'Keep a bed for its owner and admins, or open it again',
  fields: {
    bed: BedName,
    reason: Type.Union([Reason, Type.Null()], { description: 'Null ends the maintenance, and any quarantine' }),
    stop_jobs: Type.Optional(Type.Boolean({ description: "Refuse the present holder's new jobs" })),
  },
  load: loadBed,
  requests({ parameters: { bed, reason, stop_jobs }, inventory }, context) {
    if (reason === null && stop_jobs) return invalid('stop_jobs needs a reason');
    const prefix = prefixOf(bed);
    const request: Request = reason === null ? { op: 'reopen', prefix } : { op: 'close', prefix, reason, stop_jobs };
    const lifts = reason === null && contextByBed(context)(bed).closures.quarantine;
    return refuseUnknown(bed, inventory, context) ?? (lifts ? [request, { op: 'unquarantine', prefix }] : [request]);
  },
  report({ parameters: { bed, reason, stop_jobs }, inventory }, run) {
    const lifted = run.leases.some(({ op }) => op === 'unquarantine') ? ', nor quarantined' : '';
    if (reason === null) return reportOn(bed, inventory, `${bed} is not under maintenance now${lifted}.`);
    const start = `${bed} is under maintenance: ${quoted(reason)}. Only its owner or an admin can reserve it, by name.`;
    const holders = holdersInWords(contextByBed(run.lease_context)(bed).leases);
    const finish = `The present holder may finish${stop_jobs ? ', with no new jobs' : ''}: ${holders.join(' ')}`;
    return reportOn(bed, inventory, start, holders.length > 0 ? finish : 'Nobody holds it.');
  },
});

export const report = bedAction({
  summary: 'Quarantine a bed that is at fault, as its holder, its owner or an admin',
  fields: {
    bed: BedName,
    reason: Reason,
    still_running: Type.Optional(Type.Boolean({ description: 'Something on the bed could not be ended' })),
  },
  load: loadBed,
  requests: ({ parameters: { bed, reason, still_running }, inventory }, context) =>
    refuseUnknown(bed, inventory, context) ?? [{ op: 'quarantine', prefix: prefixOf(bed), reason, still_running }],
  report: ({ parameters: { bed, reason }, inventory }) =>
    reportOn(
      bed,
      inventory,
      `${bed} is quarantined: ${quoted(reason)}. Its holder keeps it until a release, and waiters go to other beds.`,
      'Its owner or an admin opens it again with: leasehold bed reopen BED',
    ),
});
