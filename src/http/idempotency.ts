/**
 * Makes a retry with the same `Idempotency-Key` return the first answer instead of doing the work again.
 *
 * An answer may hold a new token or key, so it is stored sealed under a key made from the caller's own token and the
 * request. The database alone cannot open it, and neither can another request.
 */
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { lockName } from '../db/locks.ts';
import type { Transaction } from '../db/transaction.ts';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface Attempt {
  readonly userId: string;
  readonly key: string;
  readonly token: string;
  readonly request: string;
}

function seal(secret: Buffer, text: string): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', secret, nonce);
  return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
}

function unseal(secret: Buffer, sealed: Buffer): string | undefined {
  const decipher = createDecipheriv('aes-256-gcm', secret, sealed.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  try {
    return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

export async function answerOnce<Result>(
  tx: Transaction,
  { userId, key, token, request }: Attempt,
  work: () => Promise<Outcome<Result>>,
): Promise<Outcome<Result>> {
  const keyHash = hashSecret(key);
  const secret = createHmac('sha256', token).update(request).digest();
  const [, [earlier]] = await Promise.all([
    lockName(tx, `answer ${userId} ${keyHash}`),
    tx.query<{ sealed: Buffer }>('select sealed from remembered_answers where user_id = $1 and key_hash = $2', [
      userId,
      keyHash,
    ]),
  ]);
  if (earlier) {
    const answer = unseal(secret, earlier.sealed);
    if (answer === undefined) {
      return refuse('idempotency_conflict', { detail: 'This Idempotency-Key was used with another request or token.' });
    }
    // The first attempt may have been a revocation that was cut off before it could wait.
    tx.revokesAccess = true;
    return JSON.parse(answer);
  }

  const result = await work();
  if (isRefusal(result)) return result;
  tx.send(
    `with forgotten as (
       delete from remembered_answers where ctid = any(array(
         select ctid from remembered_answers where expires_at < (select leasehold_now())
         order by expires_at limit 2 for update skip locked))
     )
     insert into remembered_answers select id, $2, $3, leasehold_now() + interval '1 day' from users where id = $1`,
    [userId, keyHash, seal(secret, JSON.stringify(result))],
  );
  return result;
}
