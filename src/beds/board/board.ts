/** Beds as they stand now, seen as `search` and `facts` see them but with no run: it can be read every few seconds. */

import Type, { type Static, type TObject } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { DEFAULT_PAGE_SIZE } from '../../db/pages.ts';
import type { Transaction } from '../../db/transaction.ts';
import { next_cursor, PAGING } from '../../http/schemas.ts';
import { readContext } from '../../reservations/context/context.ts';
import { ReservationsView, UserView, type Viewer } from '../../reservations/context/views.ts';
import { SelectorText } from '../actions/action.ts';
import { Bed, type Inventory } from '../inventory/bed.ts';
import { prefixOf } from '../inventory/bed-keys.ts';
import { readHeldBy, readOwned } from '../owned.ts';
import { parseSelector, selects } from '../selectors.ts';
import { type BedContext, contextByBed, propertiesOf, refuseUnknown, Status, withStatus } from '../status.ts';
import { CONDITIONS, type Condition, readConditions } from './conditions.ts';
import { fitting } from './query.ts';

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
  total: Type.Integer({ description: 'How many fit every filter but `condition`' }),
  counts: Type.Record(Type.Enum(CONDITIONS), Type.Integer(), { description: 'Of those. A bed can count in several' }),
  next_cursor,
});
export type Board = Static<typeof Board>;

export const BOARD_FILTER = {
  q: Type.Optional(
    Type.String({
      maxLength: 255,
      description:
        "A selector, or a part of a name or a label's value, in any letter case. If that finds nothing, a bed must fit each word",
    }),
  ),
  match: Type.Optional(SelectorText),
  condition: Type.Optional(Type.Enum(CONDITIONS)),
  mine: Type.Optional(Type.Boolean({ description: 'Only the beds that the caller owns' })),
  holding: Type.Optional(Type.Boolean({ description: 'Only the beds that the caller holds' })),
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

/** In the inventory's order, and then the beds that have left it but are still in use. */
export async function readBoard(
  tx: Transaction,
  viewer: Viewer,
  inventory: Inventory,
  { q = '', match, condition, mine, holding, limit = DEFAULT_PAGE_SIZE, cursor }: Static<TObject<typeof BOARD_FILTER>>,
): Promise<Outcome<Board>> {
  const selector = match === undefined ? [] : parseSelector(match);
  if (isRefusal(selector)) return selector;
  const conditions = await readConditions(tx, viewer, inventory);
  const owned = mine ? new Set(await readOwned(tx, viewer.userId)) : undefined;
  const held = holding ? new Set(await readHeldBy(tx, viewer.userId)) : undefined;
  const all = [...new Set([...inventory.beds.keys(), ...[...conditions.held, ...conditions.draining].sort()])];
  const selected = all.map((name) => propertiesOf(name, inventory)).filter(({ labels }) => selects(selector, labels));
  const matches = new Set(
    fitting(selected, q).filter((name) => (owned?.has(name) ?? true) && (held?.has(name) ?? true)),
  );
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
