/** What a webhook endpoint and an executor share: a URL that an admin chose, and a Standard Webhooks secret. */
import { randomBytes } from 'node:crypto';
import Type from 'typebox';
import { invalid, type Refusal } from '../basics/refusals.ts';

export const Url = Type.String({ maxLength: 2048, description: 'An http or https URL' });

export function newSigningSecret(): string {
  return `whsec_${randomBytes(32).toString('base64')}`;
}

/** SQL for the secrets that sign now, the present one first, of a recipient's row `e`. */
export const SIGNING_SECRETS = `e.secret || case when e.former_secrets_until > leasehold_now() then e.former_secrets end`;

/**
 * SQL that gives the row `e` the secret `$2`. The former ones sign for a day more, so that the recipient can change over
 * at leisure. There are several, since an admin who mislays a new secret replaces it while the first is still in use.
 */
export const REPLACE_SECRET = `
  secret = $2, former_secrets = (${SIGNING_SECRETS})[:3], former_secrets_until = leasehold_now() + interval '24 hours'`;

export function checkUrl(text: string | undefined): Refusal | undefined {
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) return invalid('url must be an http or https URL');
  if (url.username || url.password) return invalid('url must hold no user name or password: requests are signed');
  return undefined;
}
