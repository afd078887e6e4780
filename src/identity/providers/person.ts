import type { IDToken, UserInfoResponse } from 'openid-client';
import { foldAddress } from '../../mail/address.ts';

/** Whom a provider has authenticated. */
export interface Person {
  readonly issuer: string;
  readonly subject: string;
  /** Fit to be a user's name. It proves nothing. */
  readonly name: string;
  /** How long ago they proved to the provider who they are. Undefined if it did not say. */
  readonly authenticatedSecondsAgo: number | undefined;
}

/** At most 255 ASCII characters (OpenID Connect Core, section 2). */
const IDENTIFIER = /^[ -~]{1,255}$/;
const MAX_NAME_LENGTH = 200;
export const TEN_YEARS_IN_SECONDS = 3650 * 86_400;

/** Invisible characters go, so that a name cannot pass for another. */
function tidy(claim: unknown): string {
  if (typeof claim !== 'string') return '';
  const visible = claim.replace(/\s+/g, ' ').replace(/[\p{C}\p{Default_Ignorable_Code_Point}]/gu, '');
  return [...visible.trim()].slice(0, MAX_NAME_LENGTH).join('').trim();
}

export function nameIn({
  preferred_username,
  email,
  email_verified,
  name,
}: IDToken | UserInfoResponse): string | undefined {
  const verified = email_verified === true ? tidy(email) : '';
  // An address that anyone can claim would keep its owner from signing up, and show by a clash that they already have.
  const ownPart = (claim: string): string =>
    foldAddress(claim) === foldAddress(verified) ? claim : claim.replace(/\s*@.*/, '');
  return [tidy(preferred_username), verified, tidy(name)].map(ownPart).find(Boolean);
}

export function personOf({ iss, sub, iat, auth_time }: IDToken, name = 'user'): Person {
  if (!IDENTIFIER.test(sub)) throw new Error('The subject is not 1 to 255 ASCII characters');
  // Both times are the provider's, so its clock need not agree with ours. Rounding may have added a second.
  const authenticatedSecondsAgo =
    auth_time === undefined ? undefined : Math.min(Math.max(iat - auth_time - 1, 0), TEN_YEARS_IN_SECONDS);
  return { issuer: iss, subject: sub, name, authenticatedSecondsAgo };
}
