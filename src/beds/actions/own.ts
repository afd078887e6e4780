/** Owning a bed, and keeping it for its owner. */
import Type from 'typebox';
import { Nullable } from '../../http/schemas.ts';
import type { Script } from '../../reservations/actions.ts';
import { Reason, type Request } from '../../reservations/requests.ts';
import { type Inventory, prefixOf } from '../inventory/bed.ts';
import { bedNotFound, propertiesOf, refuseUnknown, standings } from '../standing.ts';
import { holdersInWords, ON_RECORD, quoted } from '../wording.ts';
import { type BedAction, BedName, bedAction, invalid, type Report } from './action.ts';

function requesting(request: Request, bed: string, inventory: Inventory): Omit<Script, 'space'> {
  return {
    prefixes: [prefixOf(bed)],
    intend: (context) => refuseUnknown(bed, inventory, standings(context)(bed)) ?? { requests: [request] },
  };
}

function concluding(bed: string, inventory: Inventory, ...lines: string[]): Report {
  return { beds: [propertiesOf(bed, inventory)], conclusion: [...lines, ON_RECORD].join('\n') };
}

export const register: BedAction = bedAction({
  summary: 'Become the owner of a bed that has none',
  fields: { bed: BedName },
  refusals: ['bed_not_found', 'lease_unavailable'],
  script: ({ bed }, { inventory }) =>
    inventory.beds.has(bed)
      ? requesting({ op: 'register', prefix: prefixOf(bed) }, bed, inventory)
      : bedNotFound(bed, inventory),
  report: ({ bed }, { inventory }) =>
    concluding(bed, inventory, `${bed} is yours. Others can still reserve it; you see who does, and can take it back.`),
});

export const unregister: BedAction = bedAction({
  summary: 'Leave a bed without an owner, as its owner or an admin',
  fields: { bed: BedName, reason: Type.Optional(Reason) },
  refusals: ['bed_not_found', 'lease_unavailable'],
  script: ({ bed, reason }, { inventory }) =>
    requesting({ op: 'unregister', prefix: prefixOf(bed), reason }, bed, inventory),
  report({ bed }, { inventory }, run) {
    const kept = standings(run.lease_context)(bed).closure?.admits === 'owner';
    const note = kept ? ' It stays under maintenance until an admin or its next owner ends that.' : '';
    return concluding(bed, inventory, `${bed} has no owner now.${note}`);
  },
});

export const maintenance: BedAction = bedAction({
  summary: 'Keep a bed for its owner and admins, or open it again',
  fields: {
    bed: BedName,
    reason: { ...Nullable(Reason), description: 'Null ends the maintenance' },
    stop_jobs: Type.Optional(Type.Boolean({ description: "Refuse the present holder's new jobs" })),
  },
  refusals: ['bed_not_found', 'lease_unavailable'],
  script({ bed, reason, stop_jobs }, { inventory }) {
    const prefix = prefixOf(bed);
    if (reason !== null) return requesting({ op: 'close', prefix, reason, stop_jobs }, bed, inventory);
    return stop_jobs ? invalid('stop_jobs needs a reason') : requesting({ op: 'reopen', prefix }, bed, inventory);
  },
  report({ bed, reason, stop_jobs }, { inventory }, run) {
    if (reason === null) return concluding(bed, inventory, `${bed} is not under maintenance now.`);
    const start = `${bed} is under maintenance: ${quoted(reason)}. Only its owner or an admin can reserve it.`;
    const holders = holdersInWords(standings(run.lease_context)(bed).leases);
    const finish = `The present holder may finish${stop_jobs ? ', with no new jobs' : ''}: ${holders.join(' ')}`;
    return concluding(bed, inventory, start, holders.length > 0 ? finish : 'Nobody holds it.');
  },
});
