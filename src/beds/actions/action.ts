/** A bed action is two pure functions: one says what to request, and the other puts the run's record into words. */
import Type, { type Static, type TObject, type TProperties } from 'typebox';
import { type Outcome, type Refusal, type RefusalCode, refuse } from '../../basics/refusals.ts';
import { Name, next_cursor } from '../../http/schemas.ts';
import type { Script } from '../../reservations/actions.ts';
import type { Run } from '../../reservations/runs.ts';
import { type Inventory, partOf } from '../inventory/bed.ts';
import { MAX_KEYS_IN_BED, MAX_LABEL_LENGTH, MAX_LABELS, MAX_NAME_LENGTH } from '../inventory/parse.ts';
import { BedAnswer } from '../standing.ts';
import { listed } from '../wording.ts';

/** A name with a `/` in it would reach into another bed's prefix. */
export const BedName = Type.String({ maxLength: MAX_NAME_LENGTH, pattern: '^[^/]+$' });
export const Devices = Type.Array(Name, {
  minItems: 1,
  maxItems: MAX_KEYS_IN_BED,
  description: 'Devices or addresses. The default is the whole bed',
});
export const Need = Type.Record(Type.String(), Type.String({ maxLength: MAX_LABEL_LENGTH }), {
  maxProperties: MAX_LABELS,
  description: 'Labels that a bed must all have',
});

export const Report = Type.Object({
  beds: Type.Array(BedAnswer),
  conclusion: Type.String(),
  next_cursor: Type.Optional(next_cursor),
});
export type Report = Static<typeof Report>;

/** What an action knows besides its parameters and the frozen context. The record keeps all of it. */
export interface Given {
  readonly inventory: Inventory;
  /** The user's own beds, for an action that asks for them. */
  readonly owned: readonly string[];
}

export interface BedAction<Fields extends TProperties = TProperties, Parameters = Static<TObject<Fields>>> {
  readonly summary: string;
  readonly fields: Fields;
  readonly refusals: readonly RefusalCode[];
  wantsOwned?(parameters: Parameters): boolean;
  script(parameters: Parameters, given: Given): Outcome<Omit<Script, 'space'>>;
  report(parameters: Parameters, given: Given, run: Run): Report;
  /** Puts a refusal that speaks of one key into the terms of what was asked for. */
  reword?(parameters: Parameters, refusal: Refusal): Refusal;
}

export function bedAction<Fields extends TProperties>(action: BedAction<Fields>): BedAction {
  // Parameters are validated against these very fields before they are recorded.
  return action as unknown as BedAction;
}

/** The keys that the run acquired or freed. */
export function keysChanged({ leases }: Run, op: string): string[] {
  return leases.flatMap((effect) => (effect.op === op && effect.key ? [effect.key] : []));
}

/** Of a bed's keys, those of the named devices and addresses. */
export function pickParts(bed: string, keys: readonly string[], names: readonly string[]): Outcome<string[]> {
  const parts = [...new Set(keys.map(partOf))];
  const unknown = names.find((name) => !parts.includes(name));
  if (unknown === undefined) return [...new Set(keys.filter((key) => names.includes(partOf(key))))];
  return invalid(`devices holds "${unknown}", which ${bed} lacks. It has ${listed(parts) || 'none'}.`);
}

export function invalid(detail: string): Refusal {
  return refuse('invalid_request', { detail });
}
