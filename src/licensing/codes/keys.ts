/** A code that is used as a key: its licence belongs to the key's own user, until a person claims it. */
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { lockInOrder } from '../../db/locks.ts';
import type { Transaction } from '../../db/transaction.ts';
import { forgetDevices } from '../../identity/erasure.ts';
import type { FindKeyUser } from '../../identity/key-sign-in.ts';
import { createKeyUser } from '../../identity/key-users.ts';
import { revokeSignInsAndConsents } from '../../identity/sign-ins.ts';
import { findUser } from '../../identity/users.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { lockAuthorizations } from '../authorizations/status.ts';
import { resetTransfers } from '../bindings/transfer-limit.ts';
import { revokeSeats } from '../seats/revoke.ts';
import { findPoolKeyUser } from '../teams/keys.ts';
import { keyUserOf, type LockedCode, lockCode, redeemUnused } from './activation.ts';
import { foldCode, newCode } from './format.ts';

async function userOfCode(tx: Transaction, code: LockedCode): Promise<string | undefined> {
  if (code.voided || code.pool_id) return undefined;
  if (code.authorization_id) {
    // Staff who give the licence to a person delete the key's user, and do not wait for the code's lock.
    const userId = await keyUserOf(tx, code.authorization_id);
    return userId && !isRefusal(await findUser(tx, userId, { lock: true })) ? userId : undefined;
  }
  const userId = await createKeyUser(tx, 'A licence key');
  await redeemUnused(tx, userId, code);
  return userId;
}

export const findKeyUser: FindKeyUser = async (tx, applicationId, typed) => {
  const code = await lockCode(tx, applicationId, typed);
  const userId = await (code ? userOfCode(tx, code) : findPoolKeyUser(tx, applicationId, typed));
  // A code may have been imported, while a pool's key is always random.
  return userId ? { userId, guessable: code !== undefined } : undefined;
};

// The old text stays as a void code in no item, so that importing it again does not bring it back.
const REPLACE = `
  with old as (select * from codes where id = $1),
  replaced as (update codes set code = $2, folded_code = $3 where id = $1 returning id)
  insert into codes (code, folded_code, product_id, order_id, item_id, voided)
  select old.code, old.folded_code, product_id, order_id, '', true from old join replaced using (id)`;

/** Whoever had the old one is signed out, stopped and unbound. The licence stays the same. */
export async function replaceCode(tx: Transaction, wakeups: Wakeups, id: string): Promise<Outcome<{ code: string }>> {
  lockInOrder(tx, 'orders', 'id = (select order_id from codes where id = $1)', [id]);
  const [old] = await tx.query<{ authorization_id: string | null; pool_redeemed: boolean }>(
    'select authorization_id, pool_redeemed from codes where id = $1 and not voided for update',
    [id],
  );
  if (!old) return refuse('code_not_found');
  const inAccount = refuse('code_already_used', { detail: 'An account has redeemed this code, so it is no key.' });
  if (old.pool_redeemed) return inAccount;
  if (old.authorization_id) {
    const leases = await lockAuthorizations(tx, [old.authorization_id]);
    const userId = await keyUserOf(tx, old.authorization_id);
    if (!userId) return inAccount;
    revokeSignInsAndConsents(tx, wakeups, userId);
    revokeSeats(tx, wakeups, leases);
    forgetDevices(tx, [old.authorization_id]);
    resetTransfers(tx, old.authorization_id);
  }
  const code = newCode();
  tx.send(REPLACE, [id, code, foldCode(code)]);
  return { code };
}
