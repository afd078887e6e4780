/** A bed action loads the context of some beds, says what to request on it, and puts the run's record into words. */

import Type, { type Static, type TObject, type TProperties } from 'typebox';
import { invalid, type Outcome, type Refusal, type RefusalCode } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { Name, next_cursor } from '../../http/schemas.ts';
import { type Actor, type LeaseContext, readContext } from '../../reservations/context/context.ts';
import type { Wants } from '../../reservations/queue/queue.ts';
import type { Request } from '../../reservations/rules/requests.ts';
import type { Run } from '../../reservations/runs.ts';
import type { Inventory } from '../inventory/bed.ts';
import { partOf, prefixOf } from '../inventory/bed-keys.ts';
import { MAX_KEYS_IN_BED, MAX_LABEL_LENGTH, MAX_LABELS, MAX_NAME_LENGTH } from '../inventory/fields.ts';
import { BedAnswer } from '../status.ts';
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

export const SelectorText = Type.String({
  maxLength: 1000,
  description: 'A Kubernetes label selector, such as `board in (rpi4,rpi5),rev!=v2`',
});

export const BedReport = Type.Object({
  beds: Type.Array(BedAnswer),
  conclusion: Type.String(),
  next_cursor: Type.Optional(next_cursor),
});
export type BedReport = Static<typeof BedReport>;

/** What an action knows besides its context. The record keeps all of it. */
export interface ActionInput<Parameters = unknown> {
  readonly parameters: Parameters;
  readonly inventory: Inventory;
  /** The user's own beds, for an action that asks for them. */
  readonly owned: readonly string[];
}

export interface BedAction<Fields extends TProperties = TProperties, Input = ActionInput<Static<TObject<Fields>>>> {
  readonly summary: string;
  readonly fields: Fields;
  /** Only where they are fewer than those of an action that changes a bed. */
  readonly refusals?: readonly RefusalCode[];
  /** It never makes a request, so it shares the space's lock with other readers. */
  readonly readOnly?: boolean;
  needsOwned?(parameters: Static<TObject<Fields>>): boolean;
  load(input: Input, sql: Sql, actor: Actor): Promise<Outcome<LeaseContext>> | Refusal;
  /** It must be pure, since `leasehold verify` asks it again. */
  requests(input: Input, context: LeaseContext): Outcome<readonly Request[]>;
  /** The run whose lineage it joins, where the caller named none. */
  predecessor?(input: Input, context: LeaseContext): string | undefined;
  /** The keys to queue for, if it can wait. */
  wants?(input: Input, context: LeaseContext): Wants;
  report(input: Input, run: Run): BedReport;
  /** Puts a refusal that speaks of one key into the terms of what was asked for. */
  reword?(parameters: Static<TObject<Fields>>, refusal: Refusal): Refusal;
}

export const bedAction = <Fields extends TProperties>(action: BedAction<Fields>): BedAction<Fields> => action;

export function loadBed({ parameters }: ActionInput<{ bed: string }>, sql: Sql, actor: Actor): Promise<LeaseContext> {
  return readContext(sql, actor, { prefixes: [prefixOf(parameters.bed)] });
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
