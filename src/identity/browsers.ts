/** The sign-in of a browser, which a cookie names. */

import { invalid, type Refusal } from '../basics/refusals.ts';
import { hashSecret, newSecret } from '../basics/secrets.ts';
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { MUST_ADD_FACTOR } from './factors/policy.ts';
import { rememberSources } from './known-sources.ts';
import type { Role } from './roles.ts';
import { type Browser, createSignIn, type NewSignIn, SIGN_IN_IDLE_SECONDS } from './sign-ins.ts';

export const SIGNED_OUT: Refusal = invalid('You have been signed out. Sign in again.');

/** Who is signed in in a browser. */
export interface Visitor {
  readonly signInId: string;
  readonly userId: string;
  readonly name: string;
  readonly role: Role;
  readonly authenticatedAt: string;
  /** The link to a provider by which they came in. */
  readonly linkId: string | null;
}

/** A sign-in that awaits something lets its browser do nothing else. */
export interface BrowserSignIn extends Visitor {
  readonly awaits: 'code' | 'new factor' | null;
}

const SECONDS_TO_GIVE_CODE = 15 * 60;

interface Proof extends Pick<NewSignIn, 'linkId' | 'authenticatedAt'> {
  /** The browser has already passed the user's second factor, if they have one. */
  readonly gaveCode?: boolean;
}

/** Every way to sign in ends here, so none skips the second factor. Returns the value for the cookie. */
export async function createBrowserSignIn(
  tx: Transaction,
  userId: string,
  browser: Browser,
  { gaveCode, ...link }: Proof = {},
): Promise<string> {
  const awaitsCode =
    !gaveCode && (await tx.query('select from second_factors where user_id = $1', [userId])).length > 0;
  const secret = newSecret('lhb');
  const seconds = awaitsCode ? SECONDS_TO_GIVE_CODE : SIGN_IN_IDLE_SECONDS;
  const secretHash = hashSecret(secret);
  await createSignIn(tx, { ...browser, ...link, userId, kind: 'browser', secretHash, seconds, awaitsCode });
  if (!awaitsCode) rememberSources(tx, userId, browser);
  return secret;
}

/** For a sign-in that has given its code. Returns a new value for the cookie, so that a copy of the first is worthless. */
export function completeSignIn(tx: Transaction, { userId, signInId }: Visitor, browser: Browser): string {
  const secret = newSecret('lhb');
  tx.send(
    `update sign_ins set awaits_code = false, secret_hash = $2, expires_at = leasehold_now() + make_interval(secs => $3)
     where id = $1`,
    [signInId, hashSecret(secret), SIGN_IN_IDLE_SECONDS],
  );
  rememberSources(tx, userId, browser);
  return secret;
}

export async function findBrowserSignIn(sql: Sql, secret: string): Promise<BrowserSignIn | undefined> {
  const [signIn] = await sql.query<BrowserSignIn>(
    `select s.id as "signInId", u.id as "userId", u.name, u.role, s.authenticated_at as "authenticatedAt",
       s.link_id as "linkId", case when s.awaits_code then 'code' when ${MUST_ADD_FACTOR} then 'new factor' end as awaits
     from sign_ins s join users u on u.id = s.user_id
     where s.secret_hash = $1 and s.kind = 'browser' and s.expires_at > leasehold_now() and not u.disabled`,
    [hashSecret(secret)],
  );
  return signIn;
}

/** As `authenticatedWithin`, but by when this browser came from the provider, which may not say more. */
export async function arrivedWithin(sql: Sql, { signInId }: Visitor, seconds: number): Promise<boolean> {
  const recent = 'select from sign_ins where id = $1 and created_at > leasehold_now() - make_interval(secs => $2)';
  return (await sql.query(recent, [signInId, seconds])).length > 0;
}

export async function authenticatedWithin(sql: Sql, { authenticatedAt }: Visitor, seconds: number): Promise<boolean> {
  const recent = await sql.query('select where $1 > leasehold_now() - make_interval(secs => $2)', [
    authenticatedAt,
    seconds,
  ]);
  return recent.length > 0;
}

/** Starts the idle time again, with at most one write a minute. */
export async function markBrowserUsed(sql: Sql, { signInId }: Visitor): Promise<void> {
  await sql.query(
    `update sign_ins set last_used_at = leasehold_now(), expires_at = leasehold_now() + make_interval(secs => $2)
     where id = $1 and last_used_at < leasehold_now() - interval '1 minute'`,
    [signInId, SIGN_IN_IDLE_SECONDS],
  );
}

/** Says whether the visitor is still signed in. If so, their password cannot change until the transaction ends. */
export async function lockVisitor(tx: Transaction, { userId, signInId }: Visitor): Promise<boolean> {
  const [users, signIns] = await Promise.all([
    tx.query('select from users where id = $1 and not disabled for no key update', [userId]),
    tx.query('select from sign_ins where id = $1', [signInId]),
  ]);
  return users.length > 0 && signIns.length > 0;
}
