import { type Refusal, refuse } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import type { LeaseContext } from '../../reservations/context/context.ts';
import { bedNotFound } from '../status.ts';
import { listed } from '../wording.ts';
import { BED_SPACE, keysOfBed } from './bed-keys.ts';
import { type Inventories, latestVersion } from './versions.ts';

const KEYS_SUGGESTED = 10;

/** A key in the beds' space that the inventory does not list would be granted, and would keep nobody off the bed. */
export async function refuseUnlisted(
  sql: Sql,
  inventories: Inventories,
  keys: readonly string[],
  { lineage }: LeaseContext,
): Promise<Refusal | undefined> {
  const own = new Set(lineage.keys);
  const inBeds = keys.filter((key) => key.startsWith(BED_SPACE) && key !== BED_SPACE && !own.has(key));
  if (inBeds.length === 0) return undefined;
  const inventory = await inventories.read(sql, await latestVersion(sql));
  if (inventory.version === 0) return undefined;
  for (const key of inBeds) {
    const [, name = ''] = key.split('/');
    const bed = inventory.beds.get(name);
    if (!bed) return bedNotFound(name, inventory);
    if (keysOfBed(bed).includes(key)) continue;
    return refuse('invalid_request', {
      detail: `${key} is no key of ${name}, whose keys are ${listed(keysOfBed(bed), KEYS_SUGGESTED)}.`,
      fix: 'Name the bed with --bed, and a part of it with --device.',
    });
  }
  return undefined;
}
