/** Beds as they stand now, seen as `search` and `facts` see them but with no run: it can be read every few seconds. */

import Type, { type Static, type TObject } from 'typebox';
import type { Outcome } from '../../basics/refusals.ts';
import { DEFAULT_PAGE_SIZE } from '../../db/pages.ts';
import type { Transaction } from '../../db/transaction.ts';
import { next_cursor, PAGING } from '../../http/schemas.ts';
import { readContext } from '../../reservations/context/context.ts';
import { ReservationsView, UserView, type Viewer } from '../../reservations/context/views.ts';
import { Bed, type Inventory, prefixOf } from '../inventory/bed.ts';
import { readOwned } from '../owned.ts';
import { type BedContext, contextByBed, propertiesOf, refuseUnknown, Status, withStatus } from '../status.ts';
import { CONDITIONS, type Condition, readConditions } from './conditions.ts';

export const BedView = Type.Object({
  ...Bed.properties,
  ...Status.properties,
  draining: ReservationsView.properties.draining,
  wanted: Type.Boolean({ description: 'A run is waiting for it' }),
  owner: Type.Optional(UserView),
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

function viewOf(name: string, inventory: Inventory, bedContext: BedContext): BedView {
  const { draining, queued, registration } = bedContext;
  return {
    ...withStatus(name, inventory, bedContext),
    draining,
    wanted: queued.length > 0,
    owner: registration?.owner,
  };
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
  const conditions = await readConditions(tx, inventory);
  const owned = mine ? new Set(await readOwned(tx, viewer.userId)) : undefined;
  const words = [...new Set(q.toLowerCase().match(/\S+/g))];
  const all = [...new Set([...inventory.beds.keys(), ...[...conditions.held, ...conditions.draining].sort()])];
  const fits = (name: string): boolean =>
    (owned?.has(name) ?? true) && (words.length === 0 || hasWords(propertiesOf(name, inventory), words));
  const matches = new Set(all.filter(fits));
  const countOf = (each: Condition): number => [...conditions[each]].filter((name) => matches.has(name)).length;

  // The cursor's bed may have changed its condition since, so its place is looked up among them all.
  const rest = all
    .slice(cursor === undefined ? 0 : all.indexOf(cursor) + 1)
    .filter((name) => matches.has(name) && (!condition || conditions[condition].has(name)));
  const names = rest.slice(0, limit);
  const contextOf = contextByBed(await readContext(tx, viewer, { prefixes: names.map(prefixOf) }));
  return {
    beds: names.map((name) => viewOf(name, inventory, contextOf(name))),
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
  const context = await readContext(tx, viewer, { prefixes: [prefixOf(name)] });
  return refuseUnknown(name, inventory, context) ?? viewOf(name, inventory, contextByBed(context)(name));
}
