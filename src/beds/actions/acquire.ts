/** Reserving beds by name, by their labels, or both: all together or not at all. */

import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { type Actor, type LeaseContext, readContext } from '../../reservations/context/context.ts';
import { readKeptForOwners, readUnoccupied } from '../../reservations/context/rows.ts';
import { covering } from '../../reservations/keys/names.ts';
import { best, choose } from '../../reservations/rules/choice.ts';
import type { Request } from '../../reservations/rules/requests.ts';
import { fillSlots } from '../../reservations/rules/slots.ts';
import { isRetryable, unavailable } from '../../reservations/rules/unavailable.ts';
import type { Bed } from '../inventory/bed.ts';
import { bedsOf, keysOfBed, prefixOf } from '../inventory/bed-keys.ts';
import { type BedContext, bedNotFound, contextByBed, isClosed } from '../status.ts';
import {
  ACQUIRE_FIELDS,
  type Acquire,
  choiceIn,
  demandsIn,
  MAX_BEDS_IN_RUN,
  namedIn,
  refuseImpossible,
} from './acquire-parameters.ts';
import { BEDS_DESCRIBED, reportGrant, reportWait, wantedBy } from './acquire-report.ts';
import { type ActionInput, bedAction, pickParts } from './action.ts';

type Input = ActionInput<Acquire>;

/** An unoccupied bed may still be draining, or wanted by an earlier waiter. */
const SPARE_BEDS = 4;

/** Someone who holds a key that a new inventory no longer lists is still using the bed, so that key is included. */
function wholeBed(bed: Bed, { leases, draining }: BedContext): string[] {
  return [...new Set([...keysOfBed(bed), ...[...leases, ...draining].map(({ key }) => key)])];
}

function namedKeys({ parameters, inventory }: Input, context: LeaseContext): Outcome<string[]> {
  const contextOf = contextByBed(context);
  const keys = new Set(parameters.keys);
  for (const name of namedIn(parameters)) {
    const bed = inventory.beds.get(name);
    const { withdrawal } = contextOf(name).closures;
    if (!bed) return withdrawal ? unavailable('closed', name, withdrawal.reason) : bedNotFound(name, inventory);
    const parts = name === parameters.bed ? parameters.devices : undefined;
    const wanted = parts ? pickParts(name, keysOfBed(bed), parts) : wholeBed(bed, contextOf(name));
    if (isRefusal(wanted)) return wanted;
    for (const key of wanted) keys.add(key);
  }
  return [...keys];
}

/** The matches that the context covers, the closed ones last. */
function optionsIn({ parameters, inventory }: Input, context: LeaseContext): { name: string; keys: string[] }[] {
  const contextOf = contextByBed(context);
  const shortlist = context.shortlist && new Set(bedsOf(context.shortlist));
  const rank = ({ name }: Bed): number => Number(isClosed(contextOf(name)));
  return choiceIn(parameters, inventory)
    .candidates.filter(({ name }) => shortlist?.has(name) ?? true)
    .sort((a, b) => rank(a) - rank(b))
    .map((bed) => ({ name: bed.name, keys: wholeBed(bed, contextOf(bed.name)) }));
}

function requests(input: Input, context: LeaseContext): Outcome<Request[]> {
  const { slots } = choiceIn(input.parameters, input.inventory);
  const named = namedKeys(input, context);
  const keys = slots.length > 0 && !isRefusal(named) ? choose(context, optionsIn(input, context), slots, named) : named;
  return isRefusal(keys) ? keys : [{ op: 'acquire', keys }];
}

/** Neither the work nor the record grows with the lab: of many matches, only those that settle the choice are read. */
async function load(input: Input, sql: Sql, actor: Actor): Promise<Outcome<LeaseContext>> {
  const { parameters, inventory } = input;
  const impossible = refuseImpossible(parameters, inventory);
  if (impossible) return impossible;
  const { slots, candidates } = choiceIn(parameters, inventory);
  const matches = candidates.map(({ name }) => prefixOf(name));
  const keys = (parameters.keys ?? []).filter((key) => covering(actor.spaces, key));

  async function read(some: readonly string[]): Promise<LeaseContext> {
    const prefixes = [...new Set([...namedIn(parameters).map(prefixOf), ...some])];
    const context = await readContext(sql, actor, { prefixes, keys });
    return some === matches ? context : { ...context, shortlist: [...prefixes, ...keys] };
  }
  if (matches.length <= MAX_BEDS_IN_RUN) return read(matches);

  function filling(prefixes: readonly string[]): string[] {
    const options = bedsOf(prefixes).map((name) => ({ name }));
    return fillSlots(slots, options).map(({ name }) => prefixOf(name));
  }
  // Where every slot takes the same beds, the first few that are unoccupied are as good as all of them.
  const enough = new Set(slots).size === 1 ? slots.length + SPARE_BEDS : undefined;
  let unoccupied = await readUnoccupied(sql, matches, enough);
  const likely = filling(unoccupied);
  if (likely.length < slots.length) unoccupied = likely;
  else {
    const context = await read([...likely, ...unoccupied.slice(0, slots.length + SPARE_BEDS)]);
    if (!isRefusal(requests(input, context))) return context;
    if (unoccupied.length === enough) unoccupied = await readUnoccupied(sql, matches);
  }
  // If too few beds are free, the first open ones give the refusal, or else the closed ones do.
  const kept = new Set(await readKeptForOwners(sql));
  const open = filling(matches.filter((prefix) => !kept.has(prefix)));
  const wide = await read([...unoccupied, ...matches.filter((prefix) => kept.has(prefix)), ...open]);
  const chosen = best(wide, optionsIn(input, wide), slots).map(({ name }) => prefixOf(name));
  return read([...matches.slice(0, BEDS_DESCRIBED), ...chosen]);
}

export const acquire = bedAction({
  summary: 'Reserve beds by name or by their labels, or queue for them',
  fields: ACQUIRE_FIELDS,
  load,
  requests,
  wants(input, context) {
    const named = namedKeys(input, context);
    const matches = optionsIn(input, { ...context, shortlist: undefined });
    return { needed: isRefusal(named) ? [] : named, optional: matches.flatMap(({ keys }) => keys) };
  },
  report: ({ parameters, inventory }, run) =>
    run.status === 'done' ? reportGrant(inventory, run) : reportWait(parameters, inventory, run),
  reword(parameters, refusal) {
    if (demandsIn(parameters).length === 0 || !isRetryable(refusal)) return refusal;
    const detail = `The run needs ${wantedBy(parameters)}, and too few are free. ${refusal.fields.detail}`;
    return refuse(refusal.error, { ...refusal.fields, detail });
  },
});
