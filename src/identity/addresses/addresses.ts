/**
 * A user's verified address. It gets there in one way: its user opens a link that was mailed to it. So nothing that an
 * admin types, a shop sends or a provider claims lets anyone in.
 */
import { recordOwnChange } from '../../audit/record.ts';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { lockName } from '../../db/locks.ts';
import type { Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { foldAddress } from '../../mail/address.ts';
import { endMailLinks, findMailOfLink } from '../../mail/links.ts';
import { queueMail } from '../../mail/outbox.ts';
import type { Settings } from '../../settings/settings.ts';
import { lockVisitor, SIGNED_OUT, type Visitor } from '../browsers.ts';
import { EXPIRED_LINK } from '../password-links.ts';
import { createUser, foldName, type User } from '../users.ts';

/** Only someone who has shown that they read the mailbox is told this. */
const TAKEN = invalid('Another account has this address, or is named by it. Sign in to that one, or ask for help.');

export async function isAddressTaken(sql: Sql, address: string, exceptUserId = ''): Promise<boolean> {
  const others = await sql.query('select from users where (folded_email = $1 or folded_name = $2) and id <> $3', [
    foldAddress(address),
    foldName(address),
    exceptUserId,
  ]);
  return others.length > 0;
}

function lockAndCheckTaken(tx: Transaction, address: string, exceptUserId?: string): Promise<boolean> {
  lockName(tx, `address ${foldAddress(address)}`);
  return isAddressTaken(tx, address, exceptUserId);
}

/** The links that went to the former address end, and it is told, in case this is not its owner's doing. */
export async function setAddress(
  tx: Transaction,
  { mail }: Settings,
  userId: string,
  address: string | null,
): Promise<Outcome<object>> {
  const [user] = await tx.query<Pick<User, 'email'>>('select email from users where id = $1 for no key update', [
    userId,
  ]);
  if (!user) return refuse('user_not_found');
  const folded = address && foldAddress(address);
  tx.send('update users set email = $2, folded_email = $3 where id = $1', [userId, address, folded]);
  endMailLinks(tx, userId);
  if (mail && user.email && foldAddress(user.email) !== folded) {
    await queueMail(tx, { kind: 'address_removed', address: user.email, userId });
  }
  return {};
}

/** The visitor must be who asked for the link, or a stranger could have an address's owner verify it for them. */
export async function verifyAddress(
  tx: Transaction,
  settings: Settings,
  visitor: Visitor,
  link: string,
): Promise<Outcome<object>> {
  const mail = (await lockVisitor(tx, visitor)) ? await findMailOfLink(tx, 'verify_address', link) : undefined;
  if (mail?.userId !== visitor.userId) return EXPIRED_LINK;
  if (await lockAndCheckTaken(tx, mail.address, visitor.userId)) return TAKEN;
  recordOwnChange(tx, visitor.userId, 'Verify an address of their own');
  return setAddress(tx, settings, visitor.userId, mail.address);
}

/** `address` is the one that their page showed, which may be out of date. */
export async function removeOwnAddress(
  tx: Transaction,
  settings: Settings,
  visitor: Visitor,
  address: string,
): Promise<Outcome<object>> {
  if (!(await lockVisitor(tx, visitor))) return SIGNED_OUT;
  const same = await tx.query('select from users where id = $1 and email = $2', [visitor.userId, address]);
  if (same.length === 0) return invalid('Nothing was changed, because the page was out of date.');
  recordOwnChange(tx, visitor.userId, 'Remove their own address');
  return setAddress(tx, settings, visitor.userId, null);
}

/** For someone who has opened the link that was mailed to `address`. It is also their name. */
export async function createUserWithAddress(
  tx: Transaction,
  address: string,
  passwordHash: string,
): Promise<User | Refusal> {
  if (await lockAndCheckTaken(tx, address)) return TAKEN;
  const user = await createUser(tx, { name: address, role: 'customer', passwordHash });
  if (isRefusal(user)) return user;
  const folded = foldAddress(address);
  tx.send('update users set email = $2, folded_email = $3 where id = $1', [user.user_id, address, folded]);
  tx.send("update mails set link_hash = null, user_id = $2 where folded_address = $1 and kind = 'sign_up'", [
    folded,
    user.user_id,
  ]);
  return user;
}
