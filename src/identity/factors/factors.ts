/**
 * A user's second factor. Whatever changes one, or uses up a code, holds the lock on the user's row.
 *
 * The promise: while a user has one, each of their browsers and command lines has given a code, and no code works twice.
 */
import { recordOwnChange } from '../../audit/record.ts';
import { invalid, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { readNow, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { completeSignIn, lockVisitor, SIGNED_OUT, type Visitor } from '../browsers.ts';
import { codeGuess, countWrongGuess, factorGuess, refuseIfLimited } from '../guesses.ts';
import { forgetOtherSources, isKnownBrowser } from '../known-sources.ts';
import { endPasswordLinks } from '../password-links.ts';
import { type Browser, revokeOwnSignIns } from '../sign-ins.ts';
import { hashRecoveryCode, looksLikeRecoveryCode, newRecoveryCodes, periodOf } from './codes.ts';
import { isFactorRequiredOf } from './policy.ts';

export interface Factor {
  readonly secret: string;
  readonly usedPeriod: number;
  readonly recoveryHashes: string[];
  readonly createdAt: string;
}

const WRONG = invalid('That code is wrong. Type the one that your authenticator shows now.');
const USED = invalid('That code has been used. Wait for the next one.');
const WRONG_RECOVERY = invalid('That recovery code is wrong, or has been used.');
const REQUIRED = invalid('Staff must have a second factor. To move it to another device, replace it.');

export async function findFactor(sql: Sql, userId: string): Promise<Factor | undefined> {
  const [factor] = await sql.query<Factor>(
    `select secret, used_period as "usedPeriod", recovery_hashes as "recoveryHashes", created_at as "createdAt"
     from second_factors where user_id = $1`,
    [userId],
  );
  return factor;
}

/** Uses the code up, or refuses it. A user who has no second factor needs none. */
export async function useCode(
  tx: Transaction,
  userId: string,
  typed: string,
  browser: Browser,
): Promise<Refusal | undefined> {
  const factor = await findFactor(tx, userId);
  if (!factor) return undefined;
  if (looksLikeRecoveryCode(typed)) {
    // Counted apart, so that the owner gets in while someone who has the password uses up the other guesses.
    const guess = codeGuess(browser.address, browser.id);
    const hash = hashRecoveryCode(typed);
    if (!factor.recoveryHashes.includes(hash)) return (await countWrongGuess(tx, guess)) ?? WRONG_RECOVERY;
    const strike = 'update second_factors set recovery_hashes = array_remove(recovery_hashes, $2) where user_id = $1';
    tx.send(strike, [userId, hash]);
    return refuseIfLimited(tx, guess);
  }
  const guess = factorGuess(factor.secret, (await isKnownBrowser(tx, userId, browser)) ? browser.id : undefined);
  const period = periodOf(typed, factor.secret, await readNow(tx));
  if (period === undefined) return (await countWrongGuess(tx, guess)) ?? WRONG;
  if (period <= factor.usedPeriod) return (await refuseIfLimited(tx, guess)) ?? USED;
  tx.send('update second_factors set used_period = $2 where user_id = $1', [userId, period]);
  return refuseIfLimited(tx, guess);
}

async function confirm(
  tx: Transaction,
  visitor: Visitor,
  code: string,
  browser: Browser,
): Promise<Refusal | undefined> {
  return (await lockVisitor(tx, visitor)) ? useCode(tx, visitor.userId, code, browser) : SIGNED_OUT;
}

/** The second step of a sign-in. Returns the new value for the cookie. */
export async function signInWithCode(
  tx: Transaction,
  visitor: Visitor,
  code: string,
  browser: Browser,
): Promise<Outcome<string>> {
  return (await confirm(tx, visitor, code, browser)) ?? completeSignIn(tx, visitor, browser);
}

interface NewFactor {
  readonly secret: string;
  /** From the authenticator that has been given `secret`. */
  readonly code: string;
  /** Of the factor that this one replaces, if there is one. */
  readonly presentCode: string;
}

/** Returns the recovery codes. The user's other browsers and command lines are signed out. */
export async function addFactor(
  tx: Transaction,
  wakeups: Wakeups,
  visitor: Visitor,
  { secret, code, presentCode }: NewFactor,
  browser: Browser,
): Promise<Outcome<string[]>> {
  const period = periodOf(code, secret, await readNow(tx));
  if (period === undefined) return invalid('That code is wrong. Scan the picture, and check your device’s clock.');
  const refusal = await confirm(tx, visitor, presentCode, browser);
  if (refusal) return refusal;
  const { userId, signInId } = visitor;
  const codes = newRecoveryCodes();
  tx.send('delete from second_factors where user_id = $1', [userId]);
  tx.send('insert into second_factors values ($1, $2, $3, $4)', [userId, secret, period, codes.map(hashRecoveryCode)]);
  revokeOwnSignIns(tx, wakeups, userId, signInId);
  forgetOtherSources(tx, userId, browser);
  recordOwnChange(tx, userId, 'Add a second factor of their own');
  return codes;
}

export async function renewRecoveryCodes(
  tx: Transaction,
  visitor: Visitor,
  code: string,
  browser: Browser,
): Promise<Outcome<string[]>> {
  const refusal = await confirm(tx, visitor, code, browser);
  if (refusal) return refusal;
  const codes = newRecoveryCodes();
  const renewed = await tx.query('update second_factors set recovery_hashes = $2 where user_id = $1 returning true', [
    visitor.userId,
    codes.map(hashRecoveryCode),
  ]);
  if (renewed.length === 0) return invalid('You have no second factor.');
  recordOwnChange(tx, visitor.userId, 'Make new recovery codes of their own');
  return codes;
}

/** A password link that the factor has held back must not begin to work alone. */
async function deleteFactor(tx: Transaction, userId: string): Promise<void> {
  const deleted = await tx.query('delete from second_factors where user_id = $1 returning true', [userId]);
  if (deleted.length > 0) endPasswordLinks(tx, userId);
  tx.send('delete from sign_ins where user_id = $1 and awaits_code', [userId]);
}

export async function removeOwnFactor(
  tx: Transaction,
  visitor: Visitor,
  code: string,
  browser: Browser,
): Promise<Refusal | undefined> {
  if (await isFactorRequiredOf(tx, visitor.userId)) return REQUIRED;
  const refusal = await confirm(tx, visitor, code, browser);
  if (refusal) return refusal;
  await deleteFactor(tx, visitor.userId);
  recordOwnChange(tx, visitor.userId, 'Remove their own second factor');
  return undefined;
}

/** For a factor that is lost. The device that had it may be signed in too. */
export async function resetFactor(tx: Transaction, wakeups: Wakeups, userId: string): Promise<Outcome<object>> {
  const users = await tx.query('select from users where id = $1 for no key update', [userId]);
  if (users.length === 0) return refuse('user_not_found');
  if (!(await findFactor(tx, userId))) return refuse('second_factor_not_found');
  await deleteFactor(tx, userId);
  revokeOwnSignIns(tx, wakeups, userId);
  return {};
}
