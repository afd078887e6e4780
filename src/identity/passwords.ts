import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import pLimit from 'p-limit';
import Type from 'typebox';
import { Overloaded } from '../basics/refusals.ts';

export const MIN_PASSWORD_LENGTH = 8;
export const MAX_PASSWORD_LENGTH = 1024;
export const Password = Type.String({ minLength: MIN_PASSWORD_LENGTH, maxLength: MAX_PASSWORD_LENGTH });

/** One of the equivalent settings in OWASP's Password Storage Cheat Sheet. It needs 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };
const MAX_WAITING = 32;

// One hash at a time, so that a flood of sign-ins leaves the other cores to heartbeats.
const oneAtATime = pLimit(1);

async function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  if (oneAtATime.pendingCount >= MAX_WAITING) throw new Overloaded('Too many passwords wait to be hashed');
  // Keyboards differ in how they compose accented letters.
  const text = password.normalize('NFKC');
  return oneAtATime(
    () =>
      new Promise<Buffer>((resolve, reject) => {
        scrypt(text, salt, 32, cost, (error, key) => (error ? reject(error) : resolve(key)));
      }),
  );
}

/** It is slow, so call it outside a transaction. */
export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('base64url');
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64url')].join('$');
}

/** With no stored hash it takes just as long, so that timing does not tell which names exist. */
export async function verifyPassword(password: string, stored: string | null | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = '', expected] = stored?.split('$') ?? [];
  const key = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return expected !== undefined && timingSafeEqual(key, Buffer.from(expected, 'base64url'));
}
