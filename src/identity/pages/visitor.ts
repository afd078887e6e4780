/** Who is signed in in this browser, for any page that needs to know. */
import { hashSecret, newSecret } from '../../basics/secrets.ts';
import type { Sql } from '../../db/sql.ts';
import { type Html, href, html } from '../../http/pages/html.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { sourceAddress } from '../../http/source.ts';
import type { Services } from '../../runtime/services.ts';
import {
  arrivedWithin,
  authenticatedWithin,
  type BrowserSignIn,
  findBrowserSignIn,
  markBrowserUsed,
  type Visitor,
} from '../browsers.ts';
import { purgeExpired } from '../expiry.ts';
import { revokeRow } from '../revocation.ts';
import type { Browser } from '../sign-ins.ts';
import { hasPassword } from '../users.ts';

export const ACCOUNT_PATH = '/account';
export const SECOND_STEP_PATH = '/second-step';
export const ADD_FACTOR_PATH = '/second-factor/new';
export const BACK_TO_ACCOUNT: Html = html`<a href="${ACCOUNT_PATH}">Back to your account</a>`;
/** A browser that was merely left signed in may not add a way into the account, or a second factor. */
export const RECENT_SECONDS: number = 10 * 60;
/** Once encoded. A proxy answers 502 for a redirect whose headers overflow its buffer, which may be as small as 4 KiB. */
const MAX_RETURN_LENGTH = 2048;

/** A browser needs the cookie `form` for any post, and keeps it when it signs out. */
export function browserOf(visit: Visit): Browser {
  const { request } = visit;
  const id = hashSecret(visit.cookie('form') ?? newSecret('lhf'));
  return { id, address: sourceAddress(request), userAgent: request.headers['user-agent'] ?? '' };
}

/** It may be unfinished. Only the pages that finish it should ask for this. */
export async function currentSignIn(sql: Sql, visit: Visit): Promise<BrowserSignIn | undefined> {
  const secret = visit.cookie('sign_in');
  return secret ? findBrowserSignIn(sql, secret) : undefined;
}

/** It only reads. Ask it again inside a transaction that acts for the visitor, so that a revocation waits for that. */
export async function currentVisitor(sql: Sql, visit: Visit): Promise<Visitor | undefined> {
  const signIn = await currentSignIn(sql, visit);
  return signIn?.awaits ? undefined : signIn;
}

interface SignInRequest {
  /** A path on this server. The default is the address that was asked for. */
  readonly returnTo?: string;
  /** The application that the visitor is signing in to, which may offer sign-up. */
  readonly clientId?: string;
  /** A provider is told to ask again too. Whoever needs that must still check `authenticatedAt`. */
  readonly fresh?: boolean;
}

/** The value of `fresh` that makes a provider ask who it is, where the sign-in need not be recent. */
export const SWITCHING = 'switch';

function signInPath(returnTo: string, clientId?: string, fresh?: string): string {
  const fits = new URLSearchParams({ returnTo }).toString().length <= MAX_RETURN_LENGTH;
  return href('/sign-in', { return_to: fits ? returnTo : ACCOUNT_PATH, client_id: clientId, fresh });
}

export function sendToSignIn(visit: Visit, request: SignInRequest = {}): void {
  const { returnTo = visit.request.url, clientId, fresh } = request;
  visit.redirect(signInPath(returnTo, clientId, fresh ? '1' : undefined));
}

/** Says whether the visitor has just signed in. If not, they are sent to do so again, and then come back. */
export async function recentlySignedIn(sql: Sql, visit: Visit, visitor: Visitor): Promise<boolean> {
  const usesPassword = await hasPassword(sql, visitor.userId);
  if (await (usesPassword ? authenticatedWithin : arrivedWithin)(sql, visitor, RECENT_SECONDS)) return true;
  visit.redirect(signInPath(visit.request.url, undefined, usesPassword ? '1' : SWITCHING));
  return false;
}

/** `path`, with the query that the sign-in pages hand on to each other. */
export const withSignInQuery = (visit: Visit, path: string): string =>
  href(path, { return_to: visit.query('return_to'), client_id: visit.query('client_id'), fresh: visit.query('fresh') });

/** A handler for those who are signed in. Anyone else is sent to sign in, and then comes back. */
export function signedIn(
  { db }: Services,
  serve: (visit: Visit, visitor: Visitor) => Promise<void>,
  request?: SignInRequest,
): (visit: Visit) => Promise<void> {
  return async (visit) => {
    const visitor = await currentVisitor(db, visit);
    if (!visitor) return sendToSignIn(visit, request);
    await markBrowserUsed(db, visitor);
    return serve(visit, visitor);
  };
}

/** The `return_to` of the query, if it is a plain path on this server. A browser reads `//` and `/\` as another host. */
export function returnPath(visit: Visit): string {
  const path = visit.query('return_to');
  return /^\/(?![/\\])[!-~]*$/.test(path) ? path : ACCOUNT_PATH;
}

export async function signOut({ db, wakeups }: Services, visit: Visit): Promise<void> {
  const signIn = await currentSignIn(db, visit);
  if (signIn) await db.transaction((tx) => revokeRow(tx, wakeups, 'sign_ins', signIn.signInId));
  visit.setCookie('sign_in', undefined);
}

/**
 * The last step of every way to sign in: the browser gives up any sign-in that it had, and takes the new one.
 * It goes on to `path` once the second factor is dealt with.
 */
export async function finishSignIn(services: Services, visit: Visit, secret: string, path: string): Promise<void> {
  await signOut(services, visit);
  await purgeExpired(services.db, 'sign_ins');
  visit.setCookie('sign_in', secret);
  const awaits = (await currentSignIn(services.db, visit))?.awaits;
  const query = { return_to: path, client_id: visit.query('client_id') };
  visit.redirect(awaits ? href(awaits === 'code' ? SECOND_STEP_PATH : ADD_FACTOR_PATH, query) : path);
}

export function signOutButton(visit: Visit): Html {
  return visit.form(
    html`<button class="secondary small">Sign out</button>`,
    href('/sign-out', { return_to: visit.brand ? ACCOUNT_PATH : '/console' }),
  );
}

/** Signs out, and comes back to this page as someone else. */
export function switchAccount(visit: Visit, { name }: Visitor, clientId?: string): Html {
  return visit.form(
    html`<p>Signed in as <strong>${name}</strong>. <button class="link">Use another account</button></p>`,
    href('/sign-out', { return_to: signInPath(visit.request.url, clientId, SWITCHING) }),
  );
}

/** As `switchAccount`, for a sign-in that is unfinished. */
export function startOver(visit: Visit, { name }: Visitor): Html {
  return visit.form(
    html`<p>Signing in as <strong>${name}</strong>. <button class="link">Use another account</button></p>`,
    href('/sign-out', { return_to: signInPath(returnPath(visit), visit.query('client_id'), SWITCHING) }),
  );
}

/** The foot of the page shows the application's support contact, where it has one. */
export const askForHelp = ({ brand }: Visit): string =>
  brand?.support_contact ? 'Contact support.' : 'Ask an administrator.';
