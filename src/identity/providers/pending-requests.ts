/** An authentication request that a provider has yet to answer. Only its browser finds it again, and only once. */

import { hashSecret } from '../../basics/secrets.ts';
import type { Database } from '../../db/database.ts';
import { purgeExpired } from '../expiry.ts';
import type { Checks } from './relying-party.ts';

const PENDING_SECONDS = 30 * 60;

export interface PendingRequest {
  readonly checks: Checks;
  /** Where the browser goes when it has worked. */
  readonly returnTo: string;
  /** The page from which it can try again. */
  readonly startedAt: string;
  /** Set when the person is to be linked to the user of this sign-in, and not signed in. */
  readonly linkingFor?: string;
  /** Whatever the browser returns to needs a sign-in that has just happened. */
  readonly mustBeRecent?: boolean;
}

export interface PendingRequestKey {
  readonly providerId: string;
  /** A secret from the browser's cookie. */
  readonly browser: string | undefined;
  readonly state: string;
}

const idOf = ({ providerId, browser, state }: PendingRequestKey): string =>
  hashSecret(JSON.stringify([providerId, browser, state]));

export async function savePendingRequest(db: Database, key: PendingRequestKey, pending: PendingRequest): Promise<void> {
  await purgeExpired(db, 'oauth_steps');
  await db.query(
    `insert into oauth_steps (id, kind, payload, expires_at)
     values ($1, 'provider_attempt', $2, leasehold_now() + make_interval(secs => $3))`,
    [idOf(key), pending, PENDING_SECONDS],
  );
}

export async function takePendingRequest(db: Database, key: PendingRequestKey): Promise<PendingRequest | undefined> {
  const [step] = await db.query<{ payload: PendingRequest }>(
    `delete from oauth_steps where id = $1 and kind = 'provider_attempt' and expires_at > leasehold_now() returning payload`,
    [idOf(key)],
  );
  return step?.payload;
}
