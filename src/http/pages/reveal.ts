/** A secret that a form has made, for the page that follows it to show once. Only the sign-in that acted can read it. */
import { randomUUID } from 'node:crypto';
import type { FormStore } from './form-store.ts';
import { type Content, html, restoreHtml } from './html.ts';
import type { Visit } from './visit.ts';

const SECRET_WAITS_SECONDS = 600;

const nameOf = (visit: Visit, id: string): string => `${id} ${visit.cookie('sign_in')}`;

/** Returns the id by which to take it. */
export async function keepSecret(store: FormStore, visit: Visit, secret: Content): Promise<string> {
  const id = randomUUID();
  await store.put(nameOf(visit, id), html`${secret}`.toString(), SECRET_WAITS_SECONDS);
  return id;
}

/**
 * A browser drops an answer that a second click overtakes, so sending a secret does not use it up. The answer sets a
 * cookie, and the secret is deleted once that cookie comes back.
 */
export async function takeSecret(store: FormStore, visit: Visit, id: string): Promise<Content> {
  const received = visit.cookie('revealed');
  if (received) await store.delete(nameOf(visit, received));
  const markup = await store.get(nameOf(visit, id));
  if (markup === undefined) return undefined;
  visit.setCookie('revealed', id);
  return html`<div data-once>${restoreHtml(markup)}</div>`;
}
