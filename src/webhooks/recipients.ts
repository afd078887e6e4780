/** What a webhook endpoint and an executor share: a URL that an admin chose, and a Standard Webhooks secret. */
import { randomBytes } from 'node:crypto';
import Type from 'typebox';
import { invalid, type Refusal } from '../basics/refusals.ts';

export const Url = Type.String({ maxLength: 2048, description: 'An http or https URL' });

export function newSigningSecret(): string {
  return `whsec_${randomBytes(32).toString('base64')}`;
}

export function checkUrl(text: string | undefined): Refusal | undefined {
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) return invalid('url must be an http or https URL');
  if (url.username || url.password) return invalid('url must hold no user name or password: requests are signed');
  return undefined;
}
