/** What people do with passwords. Hashing is slow, so each use hashes first and decides in a short transaction. */

import Value from 'typebox/value';
import { recordOwnChange } from '../audit/record.ts';
import { invalid, isRefusal, type Outcome, type Refusal } from '../basics/refusals.ts';
import type { Database } from '../db/database.ts';
import type { Transaction } from '../db/transaction.ts';
import { Name } from '../http/schemas.ts';
import { foldAddress } from '../mail/address.ts';
import type { Services } from '../runtime/services.ts';
import { createUserWithAddress } from './addresses/addresses.ts';
import { createBrowserSignIn, lockVisitor, type Visitor } from './browsers.ts';
import { useCode } from './factors/factors.ts';
import { countWrongGuess, passwordGuess, refuseIfLimited } from './guesses.ts';
import { EXPIRED_LINK, findUserOfLink } from './password-links.ts';
import { hashNewPassword, verifyPassword } from './passwords.ts';
import type { Browser } from './sign-ins.ts';
import { createUser, foldName, type User, updateUser } from './users.ts';

export interface Credentials {
  readonly name: string;
  readonly password: string;
}

/** The value for the cookie of the browser that is now signed in. */
type SignedIn = Promise<Outcome<string>>;

interface VerifiedPassword {
  readonly userId: string;
  readonly passwordHash: string;
}

async function checkPassword(
  db: Database,
  { name, password }: Credentials,
  browser: Browser,
  wrong: Refusal,
): Promise<Outcome<VerifiedPassword>> {
  // A name and an address are counted apart, or a stranger could see by the limit that they belong together.
  const guess = await passwordGuess(db, foldName(name), browser);
  const limited = await refuseIfLimited(db, guess);
  if (limited) return limited;
  const [verified] = await db.query<VerifiedPassword>(
    `select id as "userId", password_hash as "passwordHash" from users
     where (folded_name = $1 or folded_email = $2) and password_hash is not null and not disabled
     order by folded_name = $1 desc limit 1`,
    [foldName(name), foldAddress(name)],
  );
  if ((await verifyPassword(password, verified?.passwordHash, browser.address)) && verified) {
    // Guesses that were sent together all passed the first check.
    return (await refuseIfLimited(db, guess)) ?? verified;
  }
  return db.transaction(async (tx) => (await countWrongGuess(tx, guess)) ?? wrong);
}

/** Says whether the password that was verified still lets its user in, and keeps it so until the transaction ends. */
async function lockIfUnchanged(tx: Transaction, { userId, passwordHash }: VerifiedPassword): Promise<boolean> {
  const users = await tx.query(
    'select from users where id = $1 and password_hash = $2 and not disabled for no key update',
    [userId, passwordHash],
  );
  return users.length > 0;
}

export async function signInWithPassword(db: Database, guess: Credentials, browser: Browser): SignedIn {
  const wrong = invalid('The name or the password is wrong.');
  const verified = await checkPassword(db, guess, browser, wrong);
  if (isRefusal(verified)) return verified;
  return db.transaction(async (tx) =>
    (await lockIfUnchanged(tx, verified)) ? createBrowserSignIn(tx, verified.userId, browser) : wrong,
  );
}

type CreateUser = (tx: Transaction, name: string, passwordHash: string) => Promise<Outcome<User>>;

async function signUpBy(create: CreateUser, db: Database, { name, password }: Credentials, browser: Browser): SignedIn {
  if (!Value.Check(Name, name)) return invalid('A name needs 1 to 255 characters, and no control characters.');
  const passwordHash = await hashNewPassword(password, browser.address, name);
  if (isRefusal(passwordHash)) return passwordHash;
  return db.transaction(async (tx) => {
    const user = await create(tx, name, passwordHash);
    return isRefusal(user) ? user : createBrowserSignIn(tx, user.user_id, browser);
  });
}

export function signUp(db: Database, credentials: Credentials, browser: Browser): SignedIn {
  const create: CreateUser = (tx, name, passwordHash) => createUser(tx, { name, role: 'customer', passwordHash });
  return signUpBy(create, db, credentials, browser);
}

/** The name is an address, whose link the browser has opened. */
export function signUpWithAddress(db: Database, credentials: Credentials, browser: Browser): SignedIn {
  return signUpBy(createUserWithAddress, db, credentials, browser);
}

/** Every sign-in of the user ends, and the browser gets a new one. So `refuseUnlessAllowed` must cover the second factor. */
async function replacePassword(
  { db, wakeups }: Services,
  userId: string,
  { name, password }: Credentials,
  browser: Browser,
  refuseUnlessAllowed: (tx: Transaction) => Promise<Refusal | undefined>,
): SignedIn {
  const passwordHash = await hashNewPassword(password, browser.address, name);
  if (isRefusal(passwordHash)) return passwordHash;
  return db.transaction(async (tx) => {
    const user = (await refuseUnlessAllowed(tx)) ?? (await updateUser(tx, wakeups, userId, { passwordHash }));
    if (isRefusal(user)) return user;
    recordOwnChange(tx, userId, 'Set their own password');
    return createBrowserSignIn(tx, userId, browser, { gaveCode: true });
  });
}

export async function changePassword(
  services: Services,
  visitor: Visitor,
  { current, password }: { current: string; password: string },
  browser: Browser,
): SignedIn {
  const wrong = invalid('The current password is wrong.');
  const { name } = visitor;
  const verified = await checkPassword(services.db, { name, password: current }, browser, wrong);
  if (isRefusal(verified)) return verified;
  return replacePassword(services, verified.userId, { name, password }, browser, async (tx) =>
    (await lockVisitor(tx, visitor)) && (await lockIfUnchanged(tx, verified)) ? undefined : wrong,
  );
}

/** The code comes before anything is changed, so a link alone cannot even sign its user out. */
export async function setPasswordByLink(
  services: Services,
  link: string,
  { password, code }: { password: string; code: string },
  browser: Browser,
): SignedIn {
  const user = await findUserOfLink(services.db, link);
  if (!user) return EXPIRED_LINK;
  return replacePassword(services, user.id, { name: user.name, password }, browser, async (tx) => {
    // Two uses of one link take turns here, and the second finds it gone.
    tx.send('select from users where id = $1 for no key update', [user.id]);
    return (await findUserOfLink(tx, link)) ? useCode(tx, user.id, code, browser) : EXPIRED_LINK;
  });
}
