/** Beds as they stand now, seen as `search` and `facts` see them but with no run: it can be read every few seconds. */
import Type, { type Static, type TObject } from 'typebox';
import type { Outcome } from '../../basics/refusals.ts';
import { DEFAULT_PAGE_SIZE } from '../../db/pages.ts';
import type { Transaction } from '../../db/transaction.ts';
import { next_cursor, PAGING } from '../../http/schemas.ts';
import { glance } from '../../reservations/listing.ts';
import { Person, Sight } from '../../reservations/sight.ts';
import type { Viewer } from '../../reservations/world.ts';
import { Bed, type Inventory, prefixOf } from '../inventory/bed.ts';
import { readOwned } from '../owned.ts';
import { propertiesOf, refuseUnknown, type Standing, Status, standings, withStatus } from '../standing.ts';
import { CONDITIONS, type Condition, takeCensus } from './census.ts';

export const BedView = Type.Object({
  ...Bed.properties,
  ...Status.properties,
  draining: Sight.properties.draining,
  wanted: Type.Boolean({ description: 'A run is waiting for it' }),
  owner: Type.Optional(Person),
});
export type BedView = Static<typeof BedView>;

export const Board = Type.Object({
  beds: Type.Array(BedView),
  total: Type.Integer({ description: 'How many match `q` and `mine`' }),
  counts: Type.Record(Type.Enum(CONDITIONS), Type.Integer(), { description: 'Of those. A bed can count in several' }),
  next_cursor,
});
export type Board = Static<typeof Board>;

export const BOARD_FILTER = {
  q: Type.Optional(
    Type.String({ maxLength: 255, description: 'Words: each a part of a name, or a label as `k=v` or `v`' }),
  ),
  condition: Type.Optional(Type.Enum(CONDITIONS)),
  mine: Type.Optional(Type.Boolean({ description: 'Only the beds that the caller owns' })),
  ...PAGING,
};

function viewOf(name: string, inventory: Inventory, standing: Standing): BedView {
  const { draining, queued, registration } = standing;
  return { ...withStatus(name, inventory, standing), draining, wanted: queued.length > 0, owner: registration?.owner };
}

function hasWords({ name, labels }: Bed, words: readonly string[]): boolean {
  const tags = Object.entries(labels).flatMap(([label, value]) => [`${label}=${value}`, ...value.split(' ')]);
  const lowered = tags.map((tag) => tag.toLowerCase());
  return words.every((word) => name.toLowerCase().includes(word) || lowered.includes(word));
}

/** In the inventory's order, and then the beds that have left it but are still in use. */
export async function readBoard(
  tx: Transaction,
  viewer: Viewer,
  inventory: Inventory,
  { q = '', condition, mine, limit = DEFAULT_PAGE_SIZE, cursor }: Static<TObject<typeof BOARD_FILTER>>,
): Promise<Board> {
  const census = await takeCensus(tx, inventory);
  const owned = mine ? new Set(await readOwned(tx, viewer.userId)) : undefined;
  const words = [...new Set(q.toLowerCase().match(/\S+/g))];
  const all = [...new Set([...inventory.beds.keys(), ...[...census.held, ...census.draining].sort()])];
  const fits = (name: string): boolean =>
    (owned?.has(name) ?? true) && (words.length === 0 || hasWords(propertiesOf(name, inventory), words));
  const matches = new Set(all.filter(fits));
  const countOf = (each: Condition): number => [...census[each]].filter((name) => matches.has(name)).length;

  // The cursor's bed may have changed its condition since, so its place is looked up among them all.
  const rest = all
    .slice(cursor === undefined ? 0 : all.indexOf(cursor) + 1)
    .filter((name) => matches.has(name) && (!condition || census[condition].has(name)));
  const names = rest.slice(0, limit);
  const standingOf = standings(await glance(tx, viewer, names.map(prefixOf)));
  return {
    beds: names.map((name) => viewOf(name, inventory, standingOf(name))),
    total: matches.size,
    counts: Object.fromEntries(CONDITIONS.map((each) => [each, countOf(each)])) as Board['counts'],
    next_cursor: rest.length > limit ? (names.at(-1) ?? null) : null,
  };
}

export async function readBed(
  tx: Transaction,
  viewer: Viewer,
  inventory: Inventory,
  name: string,
): Promise<Outcome<BedView>> {
  const standing = standings(await glance(tx, viewer, [prefixOf(name)]))(name);
  return refuseUnknown(name, inventory, standing) ?? viewOf(name, inventory, standing);
}
