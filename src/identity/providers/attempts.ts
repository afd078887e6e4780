/** What is remembered while a browser is away at a provider. Only that browser finds it again, and only once. */

import { hashSecret } from '../../basics/secrets.ts';
import type { Database } from '../../db/database.ts';
import { purgeExpired } from '../expiry.ts';
import type { Checks } from './relying-party.ts';

const ATTEMPT_SECONDS = 30 * 60;

export interface Attempt {
  readonly checks: Checks;
  /** Where the browser goes when it has worked. */
  readonly returnTo: string;
  /** The page from which it can try again. */
  readonly startedAt: string;
  /** Set when the person is to be linked to the user of this sign-in, and not signed in. */
  readonly linkingFor?: string;
}

export interface AttemptKey {
  readonly providerId: string;
  /** A secret from the browser's cookie. */
  readonly browser: string | undefined;
  readonly state: string;
}

const idOf = ({ providerId, browser, state }: AttemptKey): string =>
  hashSecret(JSON.stringify([providerId, browser, state]));

export async function saveAttempt(db: Database, key: AttemptKey, attempt: Attempt): Promise<void> {
  await purgeExpired(db, 'oauth_steps');
  await db.query(
    `insert into oauth_steps (id, kind, payload, expires_at)
     values ($1, 'provider_attempt', $2, leasehold_now() + make_interval(secs => $3))`,
    [idOf(key), attempt, ATTEMPT_SECONDS],
  );
}

export async function takeAttempt(db: Database, key: AttemptKey): Promise<Attempt | undefined> {
  const [step] = await db.query<{ payload: Attempt }>(
    `delete from oauth_steps where id = $1 and kind = 'provider_attempt' and expires_at > leasehold_now() returning payload`,
    [idOf(key)],
  );
  return step?.payload;
}
