/** A refund of a whole order. It outranks whatever a shop states, until staff lift it. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name } from '../../http/schemas.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { announce } from '../../webhooks/announce.ts';
import { fulfil } from './fulfilment.ts';
import { findOrder, lockOrder, lockSold, type Order, readItems } from './orders.ts';

export const Refund = Type.Object({
  order_id: Name,
  voided_codes: Type.Array(Type.String()),
  refunded_authorizations: Type.Array(Id),
});

const SOLD = 'id = any(array(select authorization_id from codes where order_id = $1))';
const REFUND = [
  'update orders set refunded_at = coalesce(refunded_at, leasehold_now()) where id = $1',
  `update authorizations set staff_status = 'refunded' where ${SOLD}`,
];
const LIFT = [
  'update orders set refunded_at = null where id = $1',
  `update authorizations set staff_status = null where ${SOLD} and staff_status = 'refunded'`,
];

async function setRefunded(tx: Transaction, wakeups: Wakeups, id: string, refunded: boolean): Promise<Outcome<object>> {
  const order = await lockOrder(tx, id);
  if (isRefusal(order)) return order;
  await lockSold(tx, id);
  if (refunded) announce(tx, 'order.refunded', [id]);
  for (const statement of refunded ? REFUND : LIFT) tx.send(statement, [id]);
  for (const item of await readItems(tx, id)) {
    await fulfil(tx, wakeups, { order: { ...order, refunded }, item }, { order, item });
  }
  return {};
}

/** Gives the same answer however often it is sent. */
export async function refundOrder(
  tx: Transaction,
  wakeups: Wakeups,
  id: string,
): Promise<Outcome<Static<typeof Refund>>> {
  const done = await setRefunded(tx, wakeups, id, true);
  if (isRefusal(done)) return done;
  const codes = await tx.query<{ code: string; voided: boolean; authorization_id: string | null }>(
    'select code, voided, authorization_id from codes where order_id = $1 order by id',
    [id],
  );
  return {
    order_id: id,
    voided_codes: codes.filter(({ voided }) => voided).map(({ code }) => code),
    refunded_authorizations: codes.flatMap(({ authorization_id }) => authorization_id ?? []),
  };
}

export async function liftRefund(tx: Transaction, wakeups: Wakeups, id: string): Promise<Outcome<Order>> {
  const done = await setRefunded(tx, wakeups, id, false);
  return isRefusal(done) ? done : findOrder(tx, id);
}
