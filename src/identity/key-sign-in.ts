/** Signs a program in with a key, in place of a person and a browser. */
import { type Outcome, refuse } from '../basics/refusals.ts';
import type { Database } from '../db/database.ts';
import type { Transaction } from '../db/transaction.ts';
import { networkOf } from '../http/source.ts';
import { findEnabledClient } from './applications.ts';
import { recordConsent } from './consents.ts';
import { purgeExpired } from './expiry.ts';
import { codeGuess, countWrongGuess, refuseIfLimited } from './guesses.ts';
import { ACCESS_TOKEN_SECONDS } from './oauth/protocol.ts';
import { LICENSE_SCOPES } from './roles.ts';
import { type Browser, createSignIn } from './sign-ins.ts';

export const KEY_SCOPES: readonly string[] = ['openid', 'offline_access', ...LICENSE_SCOPES];
const MAX_KEY_LENGTH = 255;
const SIGN_INS_KEPT = 1000;

// Each CI job signs in anew, and would leave a sign-in behind for half a year.
const END_ABANDONED = `
  delete from sign_ins where id = any(array(
    select id from sign_ins where user_id = $1 and last_used_at < (select leasehold_now()) - interval '1 day'
      and id < (select id from sign_ins where user_id = $1 order by id desc offset ${SIGN_INS_KEPT - 1} limit 1)
    order by id limit 8 for update skip locked))`;

/** The key's user, who stays so until the transaction ends. It writes nothing when it finds none. */
export type FindKeyUser = (
  tx: Transaction,
  applicationId: string,
  typed: string,
) => Promise<{ userId: string; guessable: boolean } | undefined>;

export type KeySignIn = (
  clientId: string,
  key: string,
  program: Omit<Browser, 'id'>,
) => Promise<Outcome<{ accountId: string; grantId: string }>>;

export function keySignIn(db: Database, findKeyUser: FindKeyUser): KeySignIn {
  return async (clientId, key, program) => {
    await purgeExpired(db, 'sign_ins');
    const guess = codeGuess(program.address, `${networkOf(program.address)} ${program.userAgent}`);
    const isStorable = key.length <= MAX_KEY_LENGTH && !key.includes('\0');
    return db.transaction(async (tx) => {
      const application = await findEnabledClient(tx, clientId);
      if (!application?.allow_keys) return refuse('insufficient_scope');
      const found = isStorable ? await findKeyUser(tx, application.application_id, key) : undefined;
      if (!found) return (await countWrongGuess(tx, guess)) ?? refuse('code_not_found');
      const { userId, guessable } = found;
      // Machines that still have a revoked key must not lock out those beside them that have the new one.
      const limited = guessable && (await refuseIfLimited(tx, guess));
      if (limited) return limited;
      tx.send(END_ABANDONED, [userId]);
      const consentId = await recordConsent(tx, userId, application.application_id, KEY_SCOPES);
      const signIn = { ...program, userId, consentId, scopes: KEY_SCOPES, seconds: ACCESS_TOKEN_SECONDS };
      return { accountId: userId, grantId: await createSignIn(tx, { ...signIn, kind: 'application' }) };
    });
  };
}
