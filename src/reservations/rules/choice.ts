/** Choosing among sets of keys, each taken whole. It reads the context alone, so a record can be checked again. */

import { type Lease, newLease } from '../../../machines/lease/lease.ts';
import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import type { LeaseContext } from '../context/context.ts';
import { type Facts, factsOf } from './facts.ts';
import { acquireKey } from './keys.ts';
import { fillSlots, type Slot } from './slots.ts';
import { isRetryable } from './unavailable.ts';

const NEWCOMER = { leaseId: '', holder: '', origin: '' };

/** A lineage that waits in another run is refused every key alike, which says nothing about any one of them. */
const isClosedOrInvalid = (refusal: Refusal): boolean =>
  !isRetryable(refusal) && refusal.fields.reason !== 'would_deadlock';

function mostSeriousRefusal(outcomes: readonly unknown[]): Refusal | undefined {
  const refusals = outcomes.filter(isRefusal);
  return refusals.find(isClosedOrInvalid) ?? refusals[0];
}

/**
 * A closed option is never chosen, even for its owner, who must name it. Release 0.1.0 did choose one, and its records,
 * whose closures have no `kind`, must still give the same requests.
 */
function factsForChoosing(context: LeaseContext): Facts {
  const closed = context.closed.map((closure) => (closure.kind ? { ...closure, admits: 'nobody' as const } : closure));
  return factsOf({ ...context, closed });
}

/** Why a lineage that holds none of these keys could not take them now. Their rows are made up from the context. */
function refusalFor(facts: Facts, keys: readonly string[]): Refusal | undefined {
  const rowOf = (key: string): Lease =>
    facts.held.has(key) ? { ...newLease(key), state: 'leased', released: false } : newLease(key);
  return mostSeriousRefusal(keys.map((key) => acquireKey(facts, rowOf(key), NEWCOMER)));
}

interface Option {
  readonly name: string;
  readonly keys: readonly string[];
}

/** Those that are free, then those that waiting may free, then the rest. It looks no further than it is asked to. */
function* byPreference(facts: Facts, options: readonly Option[]): Generator<Option> {
  const [busy, closed]: [Option[], Option[]] = [[], []];
  for (const option of options) {
    const refusal = refusalFor(facts, option.keys);
    if (refusal) (isClosedOrInvalid(refusal) ? closed : busy).push(option);
    else yield option;
  }
  yield* [...busy, ...closed];
}

/** The best option for each slot. All are free whenever that is possible, and the earlier are preferred. */
export function best(context: LeaseContext, options: readonly Option[], slots: readonly Slot[]): Option[] {
  return fillSlots(slots, byPreference(factsForChoosing(context), options));
}

/** The keys of an option for each slot, after those that are needed whichever are chosen. */
export function choose(
  context: LeaseContext,
  options: readonly Option[],
  slots: readonly Slot[],
  needed: readonly string[],
): Outcome<string[]> {
  const chosen = best(context, options, slots).flatMap(({ keys }) => keys);
  const own = new Set(context.lineage.keys);
  const refusals = [
    refusalFor(factsForChoosing(context), chosen),
    refusalFor(
      factsOf(context),
      needed.filter((key) => !own.has(key)),
    ),
  ];
  return mostSeriousRefusal(refusals) ?? [...needed, ...chosen];
}
