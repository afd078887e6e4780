/** One line of an order, and which of two statements about it stands. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { Id, Name, Nullable, Strict, Time } from '../../http/schemas.ts';
import { STORED_STATUSES } from '../authorizations/entitlements.ts';
import { End, readEnd } from '../times.ts';

/** Codes and seats, in all of one statement. */
export const MAX_UNITS = 10_000;
/** The one item of an order that `POST /admin/codes` or an import placed. */
export const DEFAULT_ITEM = 'default';

export const Version = Type.Integer({ format: 'int64', minimum: 0, maximum: Number.MAX_SAFE_INTEGER });
const Units = Type.Integer({ minimum: 0, maximum: MAX_UNITS });

export const StatedItem = Strict({
  item_id: Type.With(Name, { description: 'Your name for this line of the order' }),
  product_id: Type.With(Id, { description: 'A new one upgrades. It must be of the same application and type' }),
  quantity: Type.Optional(Type.With(Units, { description: 'How many licences. The default is 1' })),
  status: Type.Optional(Type.Enum(STORED_STATUSES, { description: 'The default is `active`' })),
  ends_at: Type.Optional(Nullable(End)),
  updates_until: Type.Optional(Nullable(End)),
  seats: Type.Optional(Nullable(Type.With(Units, { description: 'Makes the item a pool' }))),
});
export type StatedItem = Static<typeof StatedItem>;

export const Item = Type.Object({
  item_id: Name,
  version: Nullable(Version),
  product_id: Id,
  quantity: Type.Integer(),
  status: Type.Enum(STORED_STATUSES),
  ends_at: Nullable(Time),
  updates_until: Nullable(Time),
  seats: Nullable(Type.Integer()),
});
export type Item = Static<typeof Item>;
export const ITEM_FIELDS: string = Object.keys(Item.properties).join(', ');

export function itemOf(stated: StatedItem, version: number, field: string): Outcome<Item> {
  const { item_id, product_id, quantity = 1, status = 'active', seats = null } = stated;
  const ends_at = readEnd(`${field}.ends_at`, stated.ends_at);
  if (isRefusal(ends_at)) return ends_at;
  const updates_until = readEnd(`${field}.updates_until`, stated.updates_until);
  if (isRefusal(updates_until)) return updates_until;
  return { item_id, version, product_id, quantity, status, ends_at, updates_until, seats };
}

function rank({ version, status, ends_at }: Item): number[] {
  const end = ends_at === null ? Number.MAX_SAFE_INTEGER : Date.parse(ends_at);
  return [version ?? -1, Number(status !== 'active'), end, STORED_STATUSES.indexOf(status)];
}

/** Statements rank the same in whichever order they arrive. Of two that rank alike, the first stands. */
export function outranks(stated: Item, stored: Item): boolean {
  const other = rank(stored);
  const lead = rank(stated).map((value, index) => value - (other[index] ?? 0));
  return (lead.find(Boolean) ?? 0) > 0;
}
