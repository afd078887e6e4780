/** The query that the sign-in pages hand on to each other. */
import { href } from '../../http/pages/html.ts';
import type { Visit } from '../../http/pages/visit.ts';

export const onTheSameWay = (visit: Visit, path: string): string =>
  href(path, { return_to: visit.query('return_to'), client_id: visit.query('client_id'), fresh: visit.query('fresh') });

/** Like `sendToSignIn`, but a provider is told to ask again too. Whoever needs that must still check `authenticatedAt`. */
export function sendToFreshSignIn(visit: Visit, return_to: string, client_id?: string): void {
  visit.redirect(href('/sign-in', { return_to, client_id, fresh: '1' }));
}
