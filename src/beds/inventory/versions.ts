/** The published versions of the inventory. None ever changes, so a process keeps the last few that it has used. */
import Type, { type Static } from 'typebox';
import type { Outcome } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { prepared, queryOne, queryOr, type Sql } from '../../db/sql.ts';
import { Id, Time } from '../../http/schemas.ts';
import { type Bed, type Inventory, inventoryOf } from './bed.ts';

const VERSIONS_KEPT = 4;
const LATEST = prepared('select coalesce(max(version), 0) as version from inventories');

export async function latestVersion(sql: Sql): Promise<number> {
  return (await queryOne<{ version: number }>(sql, LATEST)).version;
}

async function readInventory(sql: Sql, version: number): Promise<Inventory> {
  if (version === 0) return inventoryOf(0, []);
  const { beds } = await queryOne<{ beds: Bed[] }>(sql, 'select beds from inventories where version = $1', [version]);
  return inventoryOf(version, beds);
}

export class Inventories {
  /** The least recently used comes first. */
  readonly #kept = new Map<number, Inventory>();

  /** The version must have been committed. */
  async read(sql: Sql, version: number): Promise<Inventory> {
    const inventory = this.#kept.get(version) ?? (await readInventory(sql, version));
    this.#kept.delete(version);
    this.#kept.set(version, inventory);
    for (const old of [...this.#kept.keys()].slice(0, -VERSIONS_KEPT)) this.#kept.delete(old);
    return inventory;
  }
}

export const Version = Type.Object({
  version: Type.Integer(),
  published_at: Time,
  published_by: Id,
  bed_count: Type.Integer(),
});
type Version = Static<typeof Version>;
const FIELDS = 'version, published_at, published_by, bed_count';

export function listVersions(sql: Sql, page: PageRequest): Promise<Page<Version>> {
  const select = `select ${FIELDS} from inventories`;
  return readPage<Version>(sql, { select, orderBy: 'version' }, page);
}

type VersionInFull = Version & { source: string; beds: Bed[] };

/** The latest, unless one is named. */
export async function findVersion(sql: Sql, version?: number): Promise<Outcome<VersionInFull>> {
  return queryOr(sql, 'inventory_not_found', `select ${FIELDS}, source, beds from inventories where version = $1`, [
    version ?? (await latestVersion(sql)),
  ]);
}
