/** Puts the record of an acquire into words. */
import { keysOf } from '../../reservations/rules/requests.ts';
import type { Run } from '../../reservations/runs.ts';
import type { Bed, Inventory } from '../inventory/bed.ts';
import { addressKey, bedsOf, deviceKey, keysOfBed, partOf } from '../inventory/bed-keys.ts';
import { contextByBed, propertiesOf } from '../status.ts';
import { bedInWords, closuresInWords, counted, listed, ON_RECORD, ownershipInWords } from '../wording.ts';
import { type Acquire, choiceIn, demandsIn, namedIn } from './acquire-parameters.ts';
import { type BedReport, keysChanged } from './action.ts';
import { demandInWords } from './demands.ts';

/** How many of the beds that a waiter wants its conclusion describes. */
export const BEDS_DESCRIBED = 5;

/** Only what was reserved, so that a test is not handed the console of a device that is someone else's. */
function reservedPart(bed: Bed, keys: ReadonlySet<string>): Bed {
  return {
    ...bed,
    devices: Object.fromEntries(Object.entries(bed.devices).filter(([name]) => keys.has(deviceKey(bed.name, name)))),
    addresses: bed.addresses.filter((address) => keys.has(addressKey(bed.name, address))),
  };
}

export function reportGrant(inventory: Inventory, run: Run): BedReport {
  const keys = new Set(keysOf(run.requests));
  const beds = bedsOf(keys).map((name) => reservedPart(propertiesOf(name, inventory), keys));
  const contextOf = contextByBed(run.lease_context);
  const lines = beds.map((bed) =>
    [
      `Reserved ${bed.name}: ${listed(keysOfBed(bed).map(partOf))}.`,
      ...closuresInWords(contextOf(bed.name)),
      ...ownershipInWords(contextOf(bed.name)),
    ].join(' '),
  );
  const term = `There is no time limit. When the jobs have ended: leasehold bed release --run ${run.run_id}`;
  return { beds, conclusion: [...lines, term, ON_RECORD].join('\n') };
}

export function wantedBy(parameters: Acquire): string {
  return listed([...namedIn(parameters), ...demandsIn(parameters).map(demandInWords), ...(parameters.keys ?? [])]);
}

export function reportWait(parameters: Acquire, inventory: Inventory, run: Run): BedReport {
  const wanted = wantedBy(parameters);
  if (run.status !== 'waiting') {
    const released = keysChanged(run, 'release').length > 0 ? ' What it had been granted was released.' : '';
    const ending = run.status === 'lapsed' ? 'lapsed' : 'was cancelled';
    return { beds: [], conclusion: `The request for ${wanted} ${ending}. ${run.detail ?? ''}${released}`.trim() };
  }
  const contextOf = contextByBed(run.lease_context);
  const names = [...namedIn(parameters), ...choiceIn(parameters, inventory).candidates.map(({ name }) => name)];
  const { shortlist } = run.lease_context;
  const described = (shortlist ? bedsOf(shortlist) : names).slice(0, BEDS_DESCRIBED);
  const lines = [
    `Waiting for ${wanted}, at position ${run.position} in the queue. When the wait began:`,
    ...described.map((name) => bedInWords(name, inventory, contextOf(name))),
    ...(names.length > described.length
      ? [`It also waits for ${counted(names.length - described.length, 'other bed')}.`]
      : []),
    ...(run.detail ? [`Since then: ${run.detail}`] : []),
  ];
  const next = `It keeps its place with nothing running. To leave the queue: leasehold lease cancel ${run.run_id}`;
  return { beds: [], conclusion: [...lines, ...(parameters.detached ? [next] : []), ON_RECORD].join('\n') };
}
