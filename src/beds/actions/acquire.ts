/** Reserving beds by name, by their labels, or both: all together or not at all. */
import Type, { type Static, type TObject } from 'typebox';
import { isRefusal, type Outcome, type Refusal, refuse } from '../../refusals.ts';
import type { Intent, Script } from '../../reservations/actions.ts';
import { keyProblem, MAX_KEY_LENGTH } from '../../reservations/names.ts';
import { keysOf as keysAskedBy, MAX_KEYS_IN_RUN, type Request, RUN_OPTIONS } from '../../reservations/requests.ts';
import type { Run } from '../../reservations/runs.ts';
import { type LeaseContext, shortlisted } from '../../reservations/sight.ts';
import { isPassing, unavailable } from '../../reservations/unavailable.ts';
import {
  addressKey,
  BED_SPACE,
  type Bed,
  bedOf,
  countKeys,
  deviceKey,
  type Inventory,
  keysOf,
  matching,
  partOf,
  prefixOf,
} from '../inventory/bed.ts';
import { bedNotFound, propertiesOf, type Standing, standings } from '../standing.ts';
import { bedInWords, counted, labelsInWords, listed, ON_RECORD, ownershipInWords } from '../wording.ts';
import {
  type BedAction,
  BedName,
  bedAction,
  Devices,
  invalid,
  keysChanged,
  Need,
  pickParts,
  type Report,
} from './action.ts';
import { whyNothingMatches } from './no-match.ts';

const MAX_BEDS_IN_RUN = 100;
/** For more beds than this, if they are most of the lab, one scan of the space costs less than a few for each. */
const MOST_READ_ONE_BY_ONE = 200;
/** How many of the beds that a waiter wants its conclusion describes. */
const BEDS_DESCRIBED = 5;

const FIELDS = {
  bed: Type.Optional(BedName),
  devices: Type.Optional(Devices),
  need: Type.Optional(Need),
  count: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_BEDS_IN_RUN, description: 'How many of the matches' })),
  beds: Type.Optional(Type.Array(BedName, { maxItems: MAX_BEDS_IN_RUN, description: 'Further whole beds' })),
  keys: Type.Optional(
    Type.Array(Type.String({ maxLength: MAX_KEY_LENGTH }), {
      maxItems: 100,
      description: 'Further keys, in any space',
    }),
  ),
  wait_seconds: RUN_OPTIONS.wait_seconds,
};
type Order = Static<TObject<typeof FIELDS>>;

const namedIn = ({ bed, beds = [] }: Order): string[] => [...new Set(bed === undefined ? beds : [bed, ...beds])];

function refuseMalformed(order: Order): Refusal | undefined {
  const { bed, devices, need, count, keys = [] } = order;
  if (namedIn(order).length === 0 && !need) return invalid('bed or need is required');
  if (devices && bed === undefined) return invalid('devices needs bed');
  if (count !== undefined && !need) return invalid('count needs need');
  const badKey = keys.findIndex(keyProblem);
  return badKey < 0 ? undefined : invalid(`keys.${badKey} ${keyProblem(keys[badKey] ?? '')}`);
}

/** The matches, less any that the order already takes a part of. */
function candidatesFor(order: Order, inventory: Inventory): Bed[] {
  const taken = new Set([...namedIn(order), ...(order.keys ?? []).map(bedOf)]);
  return order.need ? matching(inventory, order.need).filter(({ name }) => !taken.has(name)) : [];
}

function refuseTooFew({ need, count = 1 }: Order, inventory: Inventory, found: number): Refusal | undefined {
  if (!need || found >= count) return undefined;
  const matches = matching(inventory, need).length;
  const besides = found < matches ? ', besides those that this run names' : '';
  const tooFew = `The run needs ${counted(count, 'bed')} with ${labelsInWords(need) || 'any labels'}, and the inventory has ${found}${besides}.`;
  return refuse('bed_not_found', {
    detail: matches === 0 ? whyNothingMatches(inventory, need) : tooFew,
    fix: 'Waiting cannot help. Ask for less, and see the beds with "leasehold bed search".',
  });
}

function refuseTooLarge(order: Order, inventory: Inventory, candidates: readonly Bed[]): Refusal | undefined {
  const named = namedIn(order).map((name) => countKeys(propertiesOf(name, inventory)));
  const largest = candidates.map(countKeys).sort((a, b) => b - a);
  const most = [...named, ...largest.slice(0, order.count ?? 1)].reduce(
    (sum, size) => sum + size,
    order.keys?.length ?? 0,
  );
  return most > MAX_KEYS_IN_RUN
    ? invalid(`These beds have up to ${most} keys, and a run takes ${MAX_KEYS_IN_RUN}.`)
    : undefined;
}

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
  const shortlist = context.shortlist && new Set(context.shortlist.map(bedOf));
  const sets = candidates
    .filter(({ name }) => shortlist?.has(name) ?? true)
    .toSorted((a, b) => isClosed(a) - isClosed(b))
    .map((bed) => wholeBed(bed, standingOf(bed.name)));
  return { choice: { count: order.count ?? 1, sets, also: [...keys] } };
}

function picksOf(order: Order, candidates: Bed[]): Script['picks'] {
  if (candidates.length <= MAX_BEDS_IN_RUN) return undefined;
  const among = candidates.map(({ name }) => prefixOf(name));
  return { count: order.count ?? 1, among, named: namedIn(order).map(prefixOf) };
}

/**
 * A record does not grow with the lab. It keeps the beds that were chosen, and enough of the first matches for any
 * `count`: among those, the same beds are chosen again, or too few are free again.
 */
function abridge(order: Order, candidates: Bed[], context: LeaseContext, requests: readonly Request[]): LeaseContext {
  if (candidates.length <= MAX_BEDS_IN_RUN) return context;
  const first = candidates.slice(0, MAX_BEDS_IN_RUN).map(({ name }) => name);
  const chosen = keysAskedBy(requests).flatMap((key) => bedOf(key) ?? []);
  const prefixes = [...namedIn(order), ...first, ...chosen].map(prefixOf);
  return shortlisted(context, [...new Set([...prefixes, ...(order.keys ?? [])])]);
}

/** Only what was reserved, so that a test is not handed the console of a device that is someone else's. */
function reservedPart(bed: Bed, keys: ReadonlySet<string>): Bed {
  return {
    ...bed,
    devices: Object.fromEntries(Object.entries(bed.devices).filter(([name]) => keys.has(deviceKey(bed.name, name)))),
    addresses: bed.addresses.filter((address) => keys.has(addressKey(bed.name, address))),
  };
}

function reportGrant(inventory: Inventory, run: Run): Report {
  const keys = new Set(keysAskedBy(run.requests));
  const names = [...new Set([...keys].flatMap((key) => bedOf(key) ?? []))];
  const beds = names.map((name) => reservedPart(propertiesOf(name, inventory), keys));
  const standingOf = standings(run.lease_context);
  const lines = beds.map((bed) =>
    [`Reserved ${bed.name}: ${listed(keysOf(bed).map(partOf))}.`, ...ownershipInWords(standingOf(bed.name))].join(' '),
  );
  const term = `There is no time limit. When the jobs have ended: leasehold bed release --run ${run.run_id}`;
  return { beds, conclusion: [...lines, term, ON_RECORD].join('\n') };
}

function wantedBy(order: Order): string {
  const { need, count = 1, keys = [] } = order;
  const byLabels = need ? [`${counted(count, 'bed')} with ${labelsInWords(need) || 'any labels'}`] : [];
  return listed([...namedIn(order), ...byLabels, ...keys]);
}

function reportWait(order: Order, inventory: Inventory, run: Run): Report {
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

export const acquire: BedAction = bedAction({
  summary: 'Reserve beds by name or by their labels, or queue for them',
  fields: FIELDS,
  refusals: ['bed_not_found', 'lease_unavailable'],
  script(order, { inventory }) {
    const candidates = candidatesFor(order, inventory);
    const names = [...namedIn(order), ...candidates.map(({ name }) => name)];
    return (
      refuseMalformed(order) ??
      refuseTooFew(order, inventory, candidates.length) ??
      refuseTooLarge(order, inventory, candidates) ?? {
        prefixes:
          names.length > Math.max(MOST_READ_ONE_BY_ONE, inventory.beds.size / 2) ? [BED_SPACE] : names.map(prefixOf),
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
