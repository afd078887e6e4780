/** The bed actions, and the way from a run's record back to one. */

import type { Sql } from '../../db/sql.ts';
import type { Action } from '../../reservations/runs.ts';
import { BED_SPACE } from '../inventory/bed-keys.ts';
import { type Inventories, latestVersion } from '../inventory/versions.ts';
import { readOwned } from '../owned.ts';
import { acquire } from './acquire.ts';
import type { ActionInput, BedAction } from './action.ts';
import { maintenance, register, report, unregister } from './own.ts';
import { force_release, release } from './release.ts';
import { facts, search } from './search.ts';

export const BED_ACTIONS = {
  search,
  facts,
  acquire,
  release,
  register,
  unregister,
  force_release,
  maintenance,
  report,
};

export type BedActionName = keyof typeof BED_ACTIONS;

const RECORDED_PREFIX = 'bed.';

/** An action with what its record refers to loaded. */
export interface BedCall {
  readonly record: Action;
  readonly action: BedAction;
  readonly input: ActionInput<Action['parameters']>;
}

export const recordedName = (name: BedActionName): string => RECORDED_PREFIX + name;

export function actionNamed(name: string): BedAction {
  // Parameters are validated against the action's own fields before they are recorded.
  return BED_ACTIONS[name.slice(RECORDED_PREFIX.length) as BedActionName] as unknown as BedAction;
}

/** On the inventory that the record names. */
export async function recordedCall(sql: Sql, inventories: Inventories, record: Action): Promise<BedCall> {
  const { name, parameters, inputs } = record;
  const inventory = await inventories.read(sql, Number(inputs.inventory_version));
  const owned = Array.isArray(inputs.owned) ? inputs.owned : [];
  return { record, action: actionNamed(name), input: { parameters, inventory, owned } };
}

/** On the latest inventory. That may be out of date by the time of the space's lock, but closures are read under it. */
export async function latestCall(
  sql: Sql,
  inventories: Inventories,
  userId: string,
  { name, parameters }: Omit<Action, 'inputs'>,
): Promise<BedCall> {
  const [inventory_version, owned] = await Promise.all([
    latestVersion(sql),
    actionNamed(name).needsOwned?.(parameters) ? readOwned(sql, userId) : undefined,
  ]);
  return recordedCall(sql, inventories, { name, parameters, inputs: { inventory_version, ...(owned && { owned }) } });
}

/** A name in each space that the action may touch. */
export function namesOf({ input: { parameters } }: BedCall): string[] {
  return [BED_SPACE, ...(Array.isArray(parameters.keys) ? parameters.keys : [])];
}
