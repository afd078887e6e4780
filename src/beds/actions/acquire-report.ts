/** Puts the record of an acquire into words. */
import { keysOf as keysAskedBy } from '../../reservations/requests.ts';
import type { Run } from '../../reservations/runs.ts';
import { addressKey, type Bed, bedsOf, deviceKey, type Inventory, keysOf, partOf } from '../inventory/bed.ts';
import { propertiesOf, standings } from '../standing.ts';
import { bedInWords, bedsWith, counted, listed, ON_RECORD, ownershipInWords } from '../wording.ts';
import { keysChanged, type Report } from './action.ts';
import { candidatesFor, namedIn, type Order } from './order.ts';

/** How many of the beds that a waiter wants its conclusion describes. */
const BEDS_DESCRIBED = 5;

/** Only what was reserved, so that a test is not handed the console of a device that is someone else's. */
function reservedPart(bed: Bed, keys: ReadonlySet<string>): Bed {
  return {
    ...bed,
    devices: Object.fromEntries(Object.entries(bed.devices).filter(([name]) => keys.has(deviceKey(bed.name, name)))),
    addresses: bed.addresses.filter((address) => keys.has(addressKey(bed.name, address))),
  };
}

export function reportGrant(inventory: Inventory, run: Run): Report {
  const keys = new Set(keysAskedBy(run.requests));
  const beds = bedsOf(keys).map((name) => reservedPart(propertiesOf(name, inventory), keys));
  const standingOf = standings(run.lease_context);
  const lines = beds.map((bed) =>
    [`Reserved ${bed.name}: ${listed(keysOf(bed).map(partOf))}.`, ...ownershipInWords(standingOf(bed.name))].join(' '),
  );
  const term = `There is no time limit. When the jobs have ended: leasehold bed release --run ${run.run_id}`;
  return { beds, conclusion: [...lines, term, ON_RECORD].join('\n') };
}

export function wantedBy(order: Order): string {
  const { need, count = 1, keys = [] } = order;
  const byLabels = need ? [bedsWith(count, need)] : [];
  return listed([...namedIn(order), ...byLabels, ...keys]);
}

export function reportWait(order: Order, inventory: Inventory, run: Run): Report {
  const wanted = wantedBy(order);
  if (run.status !== 'waiting') {
    const released = keysChanged(run, 'release').length > 0 ? ' What it had been granted was released.' : '';
    const ending = run.status === 'lapsed' ? 'lapsed' : 'was cancelled';
    return { beds: [], conclusion: `The request for ${wanted} ${ending}. ${run.detail ?? ''}${released}`.trim() };
  }
  const standingOf = standings(run.lease_context);
  const names = [...namedIn(order), ...candidatesFor(order, inventory).map(({ name }) => name)];
  const lines = [
    `Waiting for ${wanted}, at position ${run.position} in the queue. When the wait began:`,
    ...names.slice(0, BEDS_DESCRIBED).map((name) => bedInWords(name, inventory, standingOf(name))),
    ...(names.length > BEDS_DESCRIBED
      ? [`It also waits for ${counted(names.length - BEDS_DESCRIBED, 'other bed')}.`]
      : []),
  ];
  return { beds: [], conclusion: [...lines, ON_RECORD].join('\n') };
}
