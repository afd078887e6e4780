/** The two kinds of code that prove a second factor: an authenticator's (RFC 6238), and a recovery code. */
import { Secret, TOTP } from 'otpauth';
import { hashSecret } from '../../basics/secrets.ts';

const RECOVERY_CODES = 10;
/** Too many to search, even for someone who has the hashes. */
const RECOVERY_BYTES = 10;

export const newAuthenticatorSecret = (): string => new Secret().base32;

/** What an authenticator scans. A colon would end the issuer, and a long label would not fit a QR code. */
export function authenticatorUri(secret: string, issuer: string, name: string): string {
  const label = (text: string): string => [...text.replaceAll(':', ' ')].slice(0, 64).join('');
  return new TOTP({ secret, issuer: label(issuer), label: label(name) }).toString();
}

/** People type a code in any case and width, with spaces or dashes. */
const fold = (typed: string): string =>
  typed
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z0-9]/g, '');

export const looksLikeRecoveryCode = (typed: string): boolean => fold(typed).length > 8;

/** The period for which the code is right: this one, the last or the next. */
export function periodOf(typed: string, secret: string, timestamp: number): number | undefined {
  const delta = new TOTP({ secret }).validate({ token: fold(typed), timestamp, window: 1 });
  return delta === null ? undefined : TOTP.counter({ timestamp }) + delta;
}

export function newRecoveryCodes(): string[] {
  const newCode = (): string => new Secret({ size: RECOVERY_BYTES }).base32.toLowerCase().replace(/.{4}(?!$)/g, '$&-');
  return Array.from({ length: RECOVERY_CODES }, newCode);
}

/** Base 32 has no 0, 1 or 8, so those are letters that were misread. */
export const hashRecoveryCode = (typed: string): string =>
  hashSecret(fold(typed).replaceAll('0', 'O').replaceAll('1', 'I').replaceAll('8', 'B'));
