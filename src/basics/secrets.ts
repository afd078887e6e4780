import { hash, randomBytes } from 'node:crypto';

/** A new credential with 256 random bits. The prefix tells a person, or a secret scanner, what it is. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}

/** What is stored in place of a random secret. Passwords are not random, and take scrypt. */
export function hashSecret(secret: string): string {
  return hash('sha256', secret, 'base64url');
}
