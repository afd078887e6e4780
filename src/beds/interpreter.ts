/** Gives reservations the bed actions, to run them, to describe their records and to derive them again. */

import { isRefusal } from '../basics/refusals.ts';
import type { Sql } from '../db/sql.ts';
import type { Action } from '../reservations/actions.ts';
import type { RunInterpreter } from '../reservations/answer.ts';
import { acquire } from './actions/acquire.ts';
import type { BedAction, Given, Report } from './actions/action.ts';
import { facts, search } from './actions/look.ts';
import { maintenance, register, unregister } from './actions/own.ts';
import { forceRelease, release } from './actions/release.ts';
import { BED_SPACE } from './inventory/bed.ts';
import { type Inventories, latestVersion } from './inventory/versions.ts';

export const BED_ACTIONS: Readonly<Record<string, BedAction>> = {
  search,
  facts,
  acquire,
  release,
  register,
  unregister,
  force_release: forceRelease,
  maintenance,
};

/** An action's name in a run's record. */
export const recordedName = (action: string): string => `bed.${action}`;

const BY_RECORDED_NAME = new Map(Object.entries(BED_ACTIONS).map(([name, action]) => [recordedName(name), action]));

export function bedInterpreter(inventories: Inventories): RunInterpreter<Report> {
  async function load(sql: Sql, { name, inputs }: Action): Promise<[BedAction, Given]> {
    const action = BY_RECORDED_NAME.get(name);
    if (!action) throw new Error(`${name} is not a bed action`);
    const inventory = await inventories.read(sql, Number(inputs.inventory_version));
    return [action, { inventory, owned: Array.isArray(inputs.owned) ? inputs.owned : [] }];
  }
  return {
    knows: (name) => BY_RECORDED_NAME.has(name),
    inputs: async (sql) => ({ inventory_version: await latestVersion(sql) }),
    async script(sql, record) {
      const [action, given] = await load(sql, record);
      const script = action.script(record.parameters, given);
      return isRefusal(script) ? script : { ...script, space: BED_SPACE };
    },
    async describe(sql, record, run) {
      const [action, given] = await load(sql, record);
      return action.report(record.parameters, given, run);
    },
  };
}
