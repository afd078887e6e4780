/** What people do with passwords. Hashing is slow, so each use hashes first and decides in a short transaction. */
import Value from 'typebox/value';
import { isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import type { Database } from '../db/database.ts';
import type { Transaction } from '../db/transaction.ts';
import { Name } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { createBrowserSignIn } from './browsers.ts';
import { countWrongGuess, refuseIfLimited } from './guesses.ts';
import { findLinkedUser } from './password-links.ts';
import { hashPassword, MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH, Password, verifyPassword } from './passwords.ts';
import type { Origin } from './sign-ins.ts';
import { createUser, foldName, updateUser } from './users.ts';

export interface Credentials {
  readonly name: string;
  readonly password: string;
}

/** The value for the cookie of the browser that is now signed in. */
type SignedIn = Promise<Outcome<string>>;

const invalid = (detail: string): Refusal => refuse('invalid_request', { detail });

export const DEAD_LINK: Refusal = invalid(
  'This link has been used or has expired. Ask an administrator for a new one.',
);

async function hashNewPassword(password: string): Promise<Outcome<string>> {
  if (Value.Check(Password, password)) return hashPassword(password);
  return invalid(`A password needs ${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters.`);
}

interface Proof {
  readonly userId: string;
  readonly passwordHash: string;
}

async function prove(db: Database, guess: Credentials, address: string, wrong: Refusal): Promise<Outcome<Proof>> {
  const limited = await refuseIfLimited(db, address);
  if (limited) return limited;
  const [proof] = await db.query<Proof>(
    'select id as "userId", password_hash as "passwordHash" from users where folded_name = $1 and not disabled',
    [foldName(guess.name)],
  );
  if ((await verifyPassword(guess.password, proof?.passwordHash)) && proof) {
    // Guesses that were sent together all passed the first check.
    return (await refuseIfLimited(db, address)) ?? proof;
  }
  return db.transaction(async (tx) => (await countWrongGuess(tx, address)) ?? wrong);
}

/** Says whether the password that was proved still lets its user in, and keeps it so until the transaction ends. */
async function holdProof(tx: Transaction, { userId, passwordHash }: Proof): Promise<boolean> {
  const held = await tx.query(
    'select from users where id = $1 and password_hash = $2 and not disabled for no key update',
    [userId, passwordHash],
  );
  return held.length > 0;
}

export async function signInWithPassword(db: Database, guess: Credentials, origin: Origin): SignedIn {
  const wrong = invalid('The name or the password is wrong.');
  const proof = await prove(db, guess, origin.address, wrong);
  if (isRefusal(proof)) return proof;
  return db.transaction(async (tx) =>
    (await holdProof(tx, proof)) ? createBrowserSignIn(tx, proof.userId, origin) : wrong,
  );
}

export async function signUp(db: Database, { name, password }: Credentials, origin: Origin): SignedIn {
  if (!Value.Check(Name, name)) return invalid('A name needs 1 to 255 characters, and no control characters.');
  const passwordHash = await hashNewPassword(password);
  if (isRefusal(passwordHash)) return passwordHash;
  return db.transaction(async (tx) => {
    const user = await createUser(tx, { name, role: 'customer', passwordHash });
    return isRefusal(user) ? user : createBrowserSignIn(tx, user.user_id, origin);
  });
}

/** Every sign-in of the user ends, and the browser that set the password gets a new one. */
async function replacePassword(
  { db, wakeups }: Services,
  userId: string,
  password: string,
  origin: Origin,
  refuseUnlessAllowed: (tx: Transaction) => Promise<Refusal | undefined>,
): SignedIn {
  const passwordHash = await hashNewPassword(password);
  if (isRefusal(passwordHash)) return passwordHash;
  return db.transaction(async (tx) => {
    const user = (await refuseUnlessAllowed(tx)) ?? (await updateUser(tx, wakeups, userId, { passwordHash }));
    return isRefusal(user) ? user : createBrowserSignIn(tx, userId, origin);
  });
}

export async function changePassword(
  services: Services,
  current: Credentials,
  password: string,
  origin: Origin,
): SignedIn {
  const wrong = invalid('The current password is wrong.');
  const proof = await prove(services.db, current, origin.address, wrong);
  if (isRefusal(proof)) return proof;
  return replacePassword(services, proof.userId, password, origin, async (tx) =>
    (await holdProof(tx, proof)) ? undefined : wrong,
  );
}

export async function setPasswordByLink(services: Services, link: string, password: string, origin: Origin): SignedIn {
  const user = await findLinkedUser(services.db, link);
  if (!user) return DEAD_LINK;
  return replacePassword(services, user.id, password, origin, async (tx) => {
    // Two uses of one link take turns here, and the second finds it gone.
    tx.send('select from users where id = $1 for no key update', [user.id]);
    return (await findLinkedUser(tx, link)) ? undefined : DEAD_LINK;
  });
}
