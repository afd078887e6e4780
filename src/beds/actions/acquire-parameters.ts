/** What an acquire asks for, and the refusals that follow from the inventory alone. */

import Type, { type Static, type TObject } from 'typebox';
import { invalid, isRefusal, type Refusal } from '../../basics/refusals.ts';
import { keyProblem, MAX_KEY_LENGTH } from '../../reservations/keys/names.ts';
import { MAX_KEYS_IN_RUN, RUN_OPTIONS, TERMS } from '../../reservations/rules/requests.ts';
import type { Inventory } from '../inventory/bed.ts';
import { bedOf, countKeys } from '../inventory/bed-keys.ts';
import { propertiesOf } from '../status.ts';
import { BedName, Devices, Need, SelectorText } from './action.ts';
import { type Choice, choiceFor, type Demand, demandsOf, refuseTooFew } from './demands.ts';

export const MAX_BEDS_IN_RUN = 100;

export const ACQUIRE_FIELDS = {
  bed: Type.Optional(BedName),
  devices: Type.Optional(Devices),
  need: Type.Optional(Need),
  match: Type.Optional(
    Type.Array(SelectorText, {
      minItems: 1,
      maxItems: MAX_BEDS_IN_RUN,
      description: `Each asks for one more bed. A run takes up to ${MAX_BEDS_IN_RUN} by labels, and ${MAX_KEYS_IN_RUN} keys in all`,
    }),
  ),
  count: Type.Optional(
    Type.Integer({ minimum: 1, maximum: MAX_BEDS_IN_RUN, description: 'How many for `need`, or for the only `match`' }),
  ),
  beds: Type.Optional(Type.Array(BedName, { maxItems: MAX_BEDS_IN_RUN, description: 'Further whole beds' })),
  keys: Type.Optional(
    Type.Array(Type.String({ maxLength: MAX_KEY_LENGTH }), {
      maxItems: 100,
      description: 'Further keys, in any space',
    }),
  ),
  wait_seconds: RUN_OPTIONS.wait_seconds,
  ...TERMS,
};
export type Acquire = Static<TObject<typeof ACQUIRE_FIELDS>>;

export const namedIn = ({ bed, beds = [] }: Acquire): string[] => [
  ...new Set(bed === undefined ? beds : [bed, ...beds]),
];

function refuseMalformed(parameters: Acquire): Refusal | undefined {
  const { bed, devices, need, match = [], count, keys = [] } = parameters;
  if (namedIn(parameters).length === 0 && !need && match.length === 0) return invalid('bed, need or match is required');
  if (devices && bed === undefined) return invalid('devices needs bed');
  if (count !== undefined && !need && match.length !== 1) return invalid('count needs need, or a single match');
  const demands = demandsOf(parameters);
  if (isRefusal(demands)) return demands;
  if (demands.reduce((sum, each) => sum + each.count, 0) > MAX_BEDS_IN_RUN) {
    return invalid(`A run takes at most ${MAX_BEDS_IN_RUN} beds by their labels.`);
  }
  const badKey = keys.findIndex(keyProblem);
  return badKey < 0 ? undefined : invalid(`keys.${badKey} ${keyProblem(keys[badKey] ?? '')}`);
}

/** None for parameters that are refused as malformed. */
export function demandsIn(parameters: Acquire): Demand[] {
  const demands = demandsOf(parameters);
  return isRefusal(demands) ? [] : demands;
}

/** A decision asks several times, and each answer takes a pass over the inventory. */
const choices = new WeakMap<Acquire, { inventory: Inventory; choice: Choice }>();

export function choiceIn(parameters: Acquire, inventory: Inventory): Choice {
  const known = choices.get(parameters);
  if (known?.inventory === inventory) return known.choice;
  const taken = new Set([...namedIn(parameters), ...(parameters.keys ?? []).map(bedOf)]);
  const choice = choiceFor(demandsIn(parameters), inventory, taken);
  choices.set(parameters, { inventory, choice });
  return choice;
}

function refuseTooLarge(parameters: Acquire, inventory: Inventory): Refusal | undefined {
  const { slots, candidates } = choiceIn(parameters, inventory);
  const named = namedIn(parameters).map((name) => countKeys(propertiesOf(name, inventory)));
  const largest = candidates.map(countKeys).sort((a, b) => b - a);
  const sizes = [...named, ...largest.slice(0, slots.length), parameters.keys?.length ?? 0];
  const most = sizes.reduce((sum, size) => sum + size);
  return most > MAX_KEYS_IN_RUN
    ? invalid(`These beds have up to ${most} keys, and a run takes ${MAX_KEYS_IN_RUN}.`)
    : undefined;
}

export function refuseImpossible(parameters: Acquire, inventory: Inventory): Refusal | undefined {
  return (
    refuseMalformed(parameters) ??
    refuseTooFew(demandsIn(parameters), inventory, choiceIn(parameters, inventory)) ??
    refuseTooLarge(parameters, inventory)
  );
}
