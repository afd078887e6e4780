/** What staff may change of one authorization. */

import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Nullable, Strict } from '../../http/schemas.ts';
import { forgetDevices } from '../../identity/erasure.ts';
import { deleteIfKeyUser } from '../../identity/key-users.ts';
import { lockPerson } from '../../identity/users.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { resetTransfers } from '../bindings/transfer-limit.ts';
import { findProduct } from '../products/products.ts';
import { revokeSeats } from '../seats/revoke.ts';
import { End, readEnd } from '../times.ts';
import { type Authorization, findAuthorization, findUnpooled } from './authorizations.ts';
import { STORED_STATUSES } from './entitlements.ts';
import { lockAuthorizations, refreshStatuses } from './status.ts';
import { changeTerms, refuseOtherKind } from './terms.ts';

export const AuthorizationChanges = Strict({
  status: Type.Optional(
    Type.Enum(STORED_STATUSES, { description: '`active` lifts what staff set, and leaves it to the order' }),
  ),
  product_id: Type.Optional(Id),
  user_id: Type.Optional(Type.With(Id, { description: 'Its new owner, who starts with no bound devices' })),
  expires_at: Type.Optional(Nullable(End)),
  updates_until: Type.Optional(Nullable(End)),
});

export async function changeAuthorization(
  tx: Transaction,
  wakeups: Wakeups,
  id: string,
  { status, product_id, user_id, expires_at, updates_until }: Static<typeof AuthorizationChanges>,
): Promise<Outcome<Authorization>> {
  const end = readEnd('expires_at', expires_at);
  if (isRefusal(end)) return end;
  const updates = updates_until === undefined ? undefined : readEnd('updates_until', updates_until);
  if (isRefusal(updates)) return updates;
  const [owner, product, leases] = await Promise.all([
    user_id && lockPerson(tx, user_id),
    product_id && findProduct(tx, product_id),
    lockAuthorizations(tx, [id]),
  ]);
  const found = await findUnpooled(tx, id, 'Change');
  if (isRefusal(found)) return found;
  const refusal =
    [owner, product].find(isRefusal) ??
    (product_id && (await refuseOtherKind(tx, found.product_id, product_id, 'product_id')));
  if (refusal) return refusal;

  const ends_at = expires_at === undefined ? undefined : (end ?? 'infinity');
  changeTerms(tx, wakeups, { authorizations: [id] }, { product_id, ends_at, updates_until: updates });
  if (user_id !== undefined && user_id !== found.user_id) {
    tx.send('update authorizations set user_id = $2 where id = $1', [id, user_id]);
    revokeSeats(tx, wakeups, leases);
    forgetDevices(tx, [id]);
    resetTransfers(tx, id);
    await deleteIfKeyUser(tx, wakeups, found.user_id);
  }
  if (status !== undefined) {
    tx.send("update authorizations set staff_status = nullif($2, 'active') where id = $1", [id, status]);
    await refreshStatuses(tx, wakeups, [id]);
  }
  return findAuthorization(tx, id);
}
