import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import Type from 'typebox';
import Value from 'typebox/value';
import { FairSlots } from '../basics/fair-slots.ts';
import { invalid, type Outcome } from '../basics/refusals.ts';
import { networkOf } from '../http/source.ts';
import { isCommonPassword } from './common-passwords.ts';

export const MIN_PASSWORD_LENGTH = 8;
const MAX_PASSWORD_LENGTH = 1024;
export const Password = Type.String({
  minLength: MIN_PASSWORD_LENGTH,
  maxLength: MAX_PASSWORD_LENGTH,
  description: 'One that zxcvbn finds within a million guesses is refused, such as a common password or a pattern',
});

/** One of the equivalent settings in OWASP's Password Storage Cheat Sheet. It needs 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };

const TOO_COMMON = invalid('That password is too common, or too easy to guess. Try a few unrelated words.');

// One hash at a time, so that a flood of sign-ins leaves the other cores to heartbeats.
const hashing = new FairSlots({ slots: 1, maxWaiting: 32 });

/** Addresses take turns. Keyboards differ in how they compose accented letters, so `work` gets one spelling. */
function inTurn<Result>(address: string, password: string, work: (text: string) => Promise<Result>): Promise<Result> {
  return hashing.run(networkOf(address), () => work(password.normalize('NFKC')));
}

function derive(text: string, salt: string, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(text, salt, 32, cost, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

/** Refuses a password that is unfit for the user `name`. It is slow, so call it outside a transaction. */
export async function hashNewPassword(password: string, address: string, name?: string): Promise<Outcome<string>> {
  if (!Value.Check(Password, password)) {
    return invalid(`A password needs ${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters.`);
  }
  return inTurn(address, password, async (text) => {
    if (await isCommonPassword(text, name)) return TOO_COMMON;
    const salt = randomBytes(16).toString('base64url');
    const key = await derive(text, salt, COST);
    return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64url')].join('$');
  });
}

/** With no stored hash it takes just as long, so that timing does not tell which names exist. */
export async function verifyPassword(
  password: string,
  stored: string | null | undefined,
  address: string,
): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = '', expected] = stored?.split('$') ?? [];
  const key = await inTurn(address, password, (text) =>
    derive(text, salt, { N: Number(N), r: Number(r), p: Number(p) }),
  );
  return expected !== undefined && timingSafeEqual(key, Buffer.from(expected, 'base64url'));
}
