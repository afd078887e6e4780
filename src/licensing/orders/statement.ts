/**
 * A shop states what an order is now.
 *
 * The promise: the same statements leave the same items, in whichever order and however often they arrive. For that each
 * item keeps its own version, so a late statement still brings an item of which no later one spoke.
 */
import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Nullable, Strict } from '../../http/schemas.ts';
import { Address } from '../../mail/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { refuseOtherKind } from '../authorizations/terms.ts';
import { findProduct } from '../products/products.ts';
import { fulfil } from './fulfilment.ts';
import { ITEM_FIELDS, type Item, itemOf, MAX_UNITS, outranks, StatedItem, Version } from './items.ts';
import { mailingNewCodes } from './mails.ts';
import { findOrder, lockOrder, lockSold, type Order, type OrderHead, readItems } from './orders.ts';

const MAX_ITEMS = 100;

export const Statement = Strict({
  version: Type.With(Version, { description: 'Rises with each change, as the time of the change does' }),
  email: Type.Optional(Nullable(Address)),
  items: Type.Array(StatedItem, { maxItems: MAX_ITEMS }),
});
type Statement = Static<typeof Statement>;

const SAVE_ITEM = `
  insert into order_items (order_id, ${ITEM_FIELDS}) select $1, ${ITEM_FIELDS} from jsonb_populate_record(null::order_items, $2)
  on conflict (order_id, item_id) do update set (${ITEM_FIELDS}) = (${ITEM_FIELDS.replace(/\w+/g, 'excluded.$&')})`;

async function hasCodes(tx: Transaction, orderId: string, { item_id }: Item): Promise<boolean> {
  return (
    (await tx.query('select from codes where order_id = $1 and item_id = $2 limit 1', [orderId, item_id])).length > 0
  );
}

async function checkItem(
  tx: Transaction,
  orderId: string,
  item: Item,
  stored: Item | undefined,
  field: string,
): Promise<Refusal | undefined> {
  const product = await findProduct(tx, item.product_id);
  if (isRefusal(product)) return refuse('product_not_found', { detail: `${field}.product_id names no product.` });
  const isPool = item.seats !== null;
  if (isPool && item.quantity > 1) return invalid(`${field}.quantity must be 0 or 1 with seats: the item is one pool`);
  if (isPool && product.auth_type !== 'device') return invalid(`${field}.seats needs a product of the type device`);
  if (!stored) return undefined;
  if (isPool !== (stored.seats !== null) && (await hasCodes(tx, orderId, item))) {
    return invalid(`${field}.seats cannot come or go: cancel this item, and state another`);
  }
  return refuseOtherKind(tx, stored.product_id, item.product_id, `${field}.product_id`);
}

/** The items that outrank what is stored, each with that. */
async function findChanges(
  tx: Transaction,
  orderId: string,
  { version, items }: Statement,
): Promise<Outcome<{ item: Item; stored?: Item }[]>> {
  const all = new Map((await readItems(tx, orderId)).map((item) => [item.item_id, item]));
  const changes = [];
  for (const [index, stated] of items.entries()) {
    const field = `items.${index}`;
    if (items.findIndex(({ item_id }) => item_id === stated.item_id) < index) {
      return invalid(`${field}.item_id is that of an earlier item`);
    }
    const stored = all.get(stated.item_id);
    // A shop that takes a pool away need not know how many seats it had.
    const seats = stated.seats ?? ((stated.status ?? 'active') === 'active' ? null : stored?.seats);
    const item = itemOf({ ...stated, seats }, version, field);
    if (isRefusal(item)) return item;
    if (stored && !outranks(item, stored)) continue;
    const refusal = await checkItem(tx, orderId, item, stored, field);
    if (refusal) return refusal;
    all.set(item.item_id, item);
    changes.push({ item, stored });
  }
  const units = [...all.values()].reduce((sum, { quantity, seats }) => sum + (seats ?? quantity), 0);
  if (changes.length === 0 || (all.size <= MAX_ITEMS && units <= MAX_UNITS)) return changes;
  return invalid(`items must leave the order with at most ${MAX_ITEMS} items, and ${MAX_UNITS} codes and seats`);
}

/** A late statement may still be the first to give an address. */
function emailAfter(order: OrderHead, { version, email }: Statement): string | null {
  if (email === undefined) return order.email;
  return version > (order.version ?? -1) ? email : (order.email ?? email);
}

export async function stateOrder(
  tx: Transaction,
  { wakeups, settings }: Pick<Services, 'wakeups' | 'settings'>,
  id: string,
  statement: Statement,
): Promise<Outcome<Order>> {
  tx.send('insert into orders (id) values ($1) on conflict do nothing', [id]);
  const before = await lockOrder(tx, id);
  if (isRefusal(before)) return before;
  const changes = await findChanges(tx, id, statement);
  if (isRefusal(changes)) return changes;

  const order = { ...before, email: emailAfter(before, statement) };
  const readdressed = order.email !== before.email;
  if (changes.length > 0 || readdressed) await lockSold(tx, id);
  tx.send('update orders set version = greatest(version, $2), email = $3 where id = $1', [
    id,
    statement.version,
    order.email,
  ]);
  if (changes.length === 0 && !readdressed) return findOrder(tx, id);
  await mailingNewCodes(tx, settings, order, async () => {
    if (readdressed) tx.send('update codes set email = $2 where order_id = $1', [id, order.email]);
    for (const { item, stored } of changes) {
      tx.send(SAVE_ITEM, [id, item]);
      await fulfil(tx, wakeups, { order, item }, stored && { order, item: stored });
    }
  });
  return findOrder(tx, id);
}
