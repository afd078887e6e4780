/** The beds that an acquire asks for by their labels. */
import { isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { fillSlots, type Slot } from '../../reservations/rules/slots.ts';
import type { Bed, Inventory, Labels } from '../inventory/bed.ts';
import { matching, parseSelectors, type Selector, selectorInWords, selectorOf } from '../selectors.ts';
import { counted, listed } from '../wording.ts';
import { whyNothingMatches } from './no-match.ts';

export interface Demand {
  readonly selector: Selector;
  readonly count: number;
}

/** One slot for each bed that is asked for, and the beds that could fill any, in the inventory's order. */
export interface Choice {
  readonly slots: readonly Slot[];
  readonly candidates: readonly Bed[];
}

/** `count` goes with `need`, or else with the only selector. */
export function demandsOf(asked: { need?: Labels; match?: string[]; count?: number }): Outcome<Demand[]> {
  const { need, match = [], count = 1 } = asked;
  const selectors = parseSelectors(match);
  if (isRefusal(selectors)) return selectors;
  const all = need ? [selectorOf(need), ...selectors] : selectors;
  return all.map((selector, index) => ({ selector, count: index === 0 ? count : 1 }));
}

/** For example: 2 beds with board=rpi5. */
export function demandInWords({ selector, count }: Demand): string {
  return `${counted(count, 'bed')} with ${selectorInWords(selector) || 'any labels'}`;
}

/** `taken` are the beds of which the run already takes a part. */
export function choiceFor(demands: readonly Demand[], inventory: Inventory, taken: ReadonlySet<unknown>): Choice {
  if (demands.length === 0) return { slots: [], candidates: [] };
  const slots = demands.flatMap(({ selector, count }) => {
    const names = new Set(matching(inventory, selector).flatMap(({ name }) => (taken.has(name) ? [] : name)));
    return Array.from({ length: count }, () => names);
  });
  const sets = [...new Set(slots)];
  return { slots, candidates: [...inventory.beds.values()].filter(({ name }) => sets.some((set) => set.has(name))) };
}

export function refuseTooFew(demands: readonly Demand[], inventory: Inventory, choice: Choice): Refusal | undefined {
  const found = fillSlots(choice.slots, choice.candidates).length;
  if (found === choice.slots.length) return undefined;
  const selectors = demands.map(({ selector }) => selector);
  const hopeless = selectors.find((selector) => matching(inventory, selector).length === 0);
  const named = choice.candidates.length < matching(inventory, ...selectors).length;
  const has = `${found}${demands.length > 1 ? ' of those' : ''}${named ? ', besides those that this run names' : ''}`;
  return refuse('bed_not_found', {
    detail: hopeless
      ? whyNothingMatches(inventory, hopeless)
      : `The run needs ${listed(demands.map(demandInWords))}, and the inventory has ${has}.`,
    fix: 'Waiting cannot help. Ask for less, and see the beds with "leasehold bed search".',
  });
}
