/** Removes what is personal from the rows that outlive a user. It locks orders, codes, lease rows and then authorizations. */
import { lockInOrder } from '../db/locks.ts';
import { queryColumn } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { lockLeases } from '../leases/rows.ts';
import { foldAddress } from '../mail/address.ts';

/** The seats' lease rows must be locked. Their timelines keep when a device held them, and not what it was called. */
export function forgetDevices(tx: Transaction, authorizationIds: readonly string[]): void {
  tx.send('delete from bindings where authorization_id = any($1)', [authorizationIds]);
  tx.send('delete from seat_refusals where subject_id = any($1)', [authorizationIds]);
  tx.send('update seat_events set device_name = null where authorization_id = any($1) and device_name is not null', [
    authorizationIds,
  ]);
}

/** An order keeps its address while that is on a code which someone else may use. */
async function forgetBuyer(tx: Transaction, userId: string, authorizationIds: string[]): Promise<void> {
  const bought = `(authorization_id = any($1)
    or pool_id = any(array(select pool_id from pool_members m where user_id = $2 and manager and not exists (
      select from pool_members where pool_id = m.pool_id and manager and user_id <> $2))))`;
  const values = [authorizationIds, userId];
  const orders = await queryColumn(tx, `select order_id from codes where ${bought} and order_id is not null`, values);
  lockInOrder(tx, 'orders', 'id = any($1)', [orders]);
  lockInOrder(tx, 'codes', bought, values);
  const addresses = await queryColumn(
    tx,
    `select email from codes where ${bought} and email is not null
     union select unnest(array_remove(array[name, email], null)) from users where id = $2`,
    values,
  );
  tx.send(`update codes set email = null where ${bought}`, values);
  tx.send(
    `update orders o set email = null
     where id = any($1) and not exists (select from codes where order_id = o.id and email is not null and not voided)`,
    [orders],
  );
  tx.send('update codes set email = null where order_id = any($1) and voided', [orders]);
  tx.send(
    `delete from mails where folded_address = any($1) and not (kind = 'codes' and status = 'waiting' and exists (
       select from orders where id = any(about) and email is not null))`,
    [addresses.map(foldAddress)],
  );
}

/** Their licences are left with no owner. The user's row must be locked, which stops new authorizations from naming them. */
export async function erasePersonalData(tx: Transaction, userId: string): Promise<void> {
  const own = await queryColumn(tx, 'select id from authorizations where user_id = $1 and pool_id is null', [userId]);
  await forgetBuyer(tx, userId, own);
  await lockLeases(tx, own);
  lockInOrder(tx, 'authorizations', 'user_id = $1', [userId]);
  // A licence may have been given to someone else during the wait.
  forgetDevices(
    tx,
    await queryColumn(tx, 'select id from authorizations where id = any($1) and user_id = $2', [own, userId]),
  );
  tx.send('update pool_grants set device_name = null where user_id = $1 and device_name is not null', [userId]);
  // A grant by Leasehold 0.1.0 names no user, so any of those in the user's pools may be theirs.
  tx.send(
    `update pool_grants set device_name = null where user_id is null and device_name is not null and pool_id = any(array(
       select pool_id from pool_members where user_id = $1 union select pool_id from authorizations where user_id = $1))`,
    [userId],
  );
  tx.send('update authorizations set user_id = null where user_id = $1', [userId]);
}
