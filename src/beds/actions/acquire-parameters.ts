/** What an acquire asks for, and the refusals that follow from the inventory alone. */

import Type, { type Static, type TObject } from 'typebox';
import { invalid, type Refusal, refuse } from '../../basics/refusals.ts';
import { keyProblem, MAX_KEY_LENGTH } from '../../reservations/keys/names.ts';
import { MAX_KEYS_IN_RUN, RUN_OPTIONS, TERMS } from '../../reservations/rules/requests.ts';
import { type Bed, bedOf, countKeys, type Inventory, matching } from '../inventory/bed.ts';
import { propertiesOf } from '../status.ts';
import { bedsWith } from '../wording.ts';
import { BedName, Devices, Need } from './action.ts';
import { whyNothingMatches } from './no-match.ts';

export const MAX_BEDS_IN_RUN = 100;

export const ACQUIRE_FIELDS = {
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
  ...TERMS,
};
export type Acquire = Static<TObject<typeof ACQUIRE_FIELDS>>;

export const namedIn = ({ bed, beds = [] }: Acquire): string[] => [
  ...new Set(bed === undefined ? beds : [bed, ...beds]),
];

function refuseMalformed(parameters: Acquire): Refusal | undefined {
  const { bed, devices, need, count, keys = [] } = parameters;
  if (namedIn(parameters).length === 0 && !need) return invalid('bed or need is required');
  if (devices && bed === undefined) return invalid('devices needs bed');
  if (count !== undefined && !need) return invalid('count needs need');
  const badKey = keys.findIndex(keyProblem);
  return badKey < 0 ? undefined : invalid(`keys.${badKey} ${keyProblem(keys[badKey] ?? '')}`);
}

/** The matches, less any that the run already takes a part of. */
export function candidatesFor(parameters: Acquire, inventory: Inventory): Bed[] {
  const taken = new Set([...namedIn(parameters), ...(parameters.keys ?? []).map(bedOf)]);
  return parameters.need ? matching(inventory, parameters.need).filter(({ name }) => !taken.has(name)) : [];
}

function refuseTooFew({ need, count = 1 }: Acquire, inventory: Inventory, found: number): Refusal | undefined {
  if (!need || found >= count) return undefined;
  const matches = matching(inventory, need).length;
  const besides = found < matches ? ', besides those that this run names' : '';
  const tooFew = `The run needs ${bedsWith(count, need)}, and the inventory has ${found}${besides}.`;
  return refuse('bed_not_found', {
    detail: matches === 0 ? whyNothingMatches(inventory, need) : tooFew,
    fix: 'Waiting cannot help. Ask for less, and see the beds with "leasehold bed search".',
  });
}

function refuseTooLarge(parameters: Acquire, inventory: Inventory, candidates: readonly Bed[]): Refusal | undefined {
  const named = namedIn(parameters).map((name) => countKeys(propertiesOf(name, inventory)));
  const largest = candidates.map(countKeys).sort((a, b) => b - a);
  const sizes = [...named, ...largest.slice(0, parameters.count ?? 1), parameters.keys?.length ?? 0];
  const most = sizes.reduce((sum, size) => sum + size);
  return most > MAX_KEYS_IN_RUN
    ? invalid(`These beds have up to ${most} keys, and a run takes ${MAX_KEYS_IN_RUN}.`)
    : undefined;
}

export function refuseImpossible(
  parameters: Acquire,
  inventory: Inventory,
  candidates: readonly Bed[],
): Refusal | undefined {
  return (
    refuseMalformed(parameters) ??
    refuseTooFew(parameters, inventory, candidates.length) ??
    refuseTooLarge(parameters, inventory, candidates)
  );
}
