/**
 * Makes a retry with the same `Idempotency-Key` return the first answer instead of doing the work again.
 *
 * An answer may hold a new token or key, so it is stored sealed under a key made from the caller's own token and the
 * request. The database alone cannot open it, and neither can another request.
 */
import { createHmac } from 'node:crypto';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { seal, unseal } from '../basics/seal.ts';
import type { Transaction } from '../db/transaction.ts';
import { idempotencyConflict, keyedRequest, UsedKeys } from './keys.ts';

interface RepeatableCall {
  readonly userId: string;
  readonly key: string;
  readonly token: string;
  readonly request: string;
}

export async function answerOnce<Result>(
  tx: Transaction,
  { userId, key, token, request }: RepeatableCall,
  work: () => Promise<Outcome<Result>>,
): Promise<Outcome<Result>> {
  // A request may hold a password, so its hash is not stored. Only the same request opens the answer.
  const keyed = keyedRequest(key, null);
  const secret = createHmac('sha256', token).update(request).digest();
  const used = await UsedKeys.lock(tx, 'answer', userId, keyed);
  const first = used.find(userId, keyed);
  if (isRefusal(first)) return first;
  if (first) {
    const answer = unseal(secret, Buffer.from(first, 'base64'));
    if (answer === undefined) return idempotencyConflict();
    // The first call may have been a revocation that was cut off before it could wait.
    tx.revokesAccess = true;
    return JSON.parse(answer);
  }
  const result = await work();
  if (isRefusal(result)) return result;
  used.add(userId, keyed, seal(secret, JSON.stringify(result)).toString('base64'));
  used.save(tx);
  return result;
}
