/** Reserving beds by name, by their labels, or both: all together or not at all. */
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import type { Intent, Picks } from '../../reservations/actions.ts';
import { keysOf as keysAskedBy, type Request } from '../../reservations/requests.ts';
import { type LeaseContext, shortlisted } from '../../reservations/sight.ts';
import { isPassing, unavailable } from '../../reservations/unavailable.ts';
import { BED_SPACE, type Bed, bedsOf, type Inventory, keysOf, prefixOf } from '../inventory/bed.ts';
import { bedNotFound, type Standing, standings } from '../standing.ts';
import { reportGrant, reportWait, wantedBy } from './acquire-report.ts';
import { type BedAction, bedAction, pickParts } from './action.ts';
import { candidatesFor, MAX_BEDS_IN_RUN, namedIn, ORDER_FIELDS, type Order, refuseOrder } from './order.ts';

/** For more beds than this, if they are most of the lab, one scan of the space costs less than a few for each. */
const MOST_READ_ONE_BY_ONE = 200;

/** A key that a new inventory no longer lists still stands for someone on the bed, so it blocks the whole bed too. */
function wholeBed(bed: Bed, { leases, draining }: Standing): string[] {
  return [...new Set([...keysOf(bed), ...[...leases, ...draining].map(({ key }) => key)])];
}

function intend(order: Order, inventory: Inventory, candidates: Bed[], context: LeaseContext): Outcome<Intent> {
  const standingOf = standings(context);
  const keys = new Set(order.keys);
  for (const name of namedIn(order)) {
    const bed = inventory.beds.get(name);
    const { closure } = standingOf(name);
    if (!bed) return closure ? unavailable('closed', name, closure.reason) : bedNotFound(name, inventory);
    const parts = name === order.bed ? order.devices : undefined;
    const wanted = parts ? pickParts(name, keysOf(bed), parts) : wholeBed(bed, standingOf(name));
    if (isRefusal(wanted)) return wanted;
    for (const key of wanted) keys.add(key);
  }
  if (!order.need) return { requests: [{ op: 'acquire', keys: [...keys] }] };

  // An owner is not barred from a bed under maintenance, but gets it by its labels only when no other is free.
  const isClosed = ({ name }: Bed): number => Number(standingOf(name).closure !== undefined);
  const shortlist = context.shortlist && new Set(bedsOf(context.shortlist));
  const sets = candidates
    .filter(({ name }) => shortlist?.has(name) ?? true)
    .toSorted((a, b) => isClosed(a) - isClosed(b))
    .map((bed) => wholeBed(bed, standingOf(bed.name)));
  return { choice: { count: order.count ?? 1, sets, also: [...keys] } };
}

function prefixesToRead(order: Order, inventory: Inventory, candidates: Bed[]): string[] {
  const names = [...namedIn(order), ...candidates.map(({ name }) => name)];
  const isMostOfTheLab = names.length > Math.max(MOST_READ_ONE_BY_ONE, inventory.beds.size / 2);
  return isMostOfTheLab ? [BED_SPACE] : names.map(prefixOf);
}

function picksOf(order: Order, candidates: Bed[]): Picks | undefined {
  if (candidates.length <= MAX_BEDS_IN_RUN) return undefined;
  const among = candidates.map(({ name }) => prefixOf(name));
  return { count: order.count ?? 1, among, named: namedIn(order).map(prefixOf), mayWait: Boolean(order.wait_seconds) };
}

/**
 * A record does not grow with the lab. It keeps the beds that were chosen, and enough of the first matches for any
 * `count`: among those, the same beds are chosen again, or too few are free again.
 */
function abridge(order: Order, candidates: Bed[], context: LeaseContext, requests: readonly Request[]): LeaseContext {
  if (candidates.length <= MAX_BEDS_IN_RUN) return context;
  const first = candidates.slice(0, MAX_BEDS_IN_RUN).map(({ name }) => name);
  const chosen = bedsOf(keysAskedBy(requests));
  const prefixes = [...namedIn(order), ...first, ...chosen].map(prefixOf);
  return shortlisted(context, [...new Set([...prefixes, ...(order.keys ?? [])])]);
}

export const acquire: BedAction = bedAction({
  summary: 'Reserve beds by name or by their labels, or queue for them',
  fields: ORDER_FIELDS,
  refusals: ['bed_not_found', 'lease_unavailable'],
  script(order, { inventory }) {
    const candidates = candidatesFor(order, inventory);
    return (
      refuseOrder(order, inventory, candidates) ?? {
        prefixes: prefixesToRead(order, inventory, candidates),
        keys: order.keys,
        picks: picksOf(order, candidates),
        intend: (context) => intend(order, inventory, candidates, context),
        abridge: (context, requests) => abridge(order, candidates, context, requests),
      }
    );
  },
  report: (order, { inventory }, run) =>
    run.status === 'done' ? reportGrant(inventory, run) : reportWait(order, inventory, run),
  reword(order, refusal) {
    if (!order.need || !isPassing(refusal)) return refusal;
    const detail = `The run needs ${wantedBy(order)}, and too few are free. ${refusal.fields.detail}`;
    return refuse(refusal.error, { ...refusal.fields, detail });
  },
});
