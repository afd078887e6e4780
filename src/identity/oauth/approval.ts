import type { Transaction } from '../../db/transaction.ts';
import type { Scope } from '../../http/caller.ts';
import { lockVisitor, type Visitor } from '../browsers.ts';
import { recordConsent } from '../consents.ts';
import { ROLE_SCOPES } from '../roles.ts';
import { type Browser, createSignIn } from '../sign-ins.ts';
import { DEVICE_CODE_SECONDS, OPENID_SCOPES } from './protocol.ts';

export type OAuthScope = Scope | (typeof OPENID_SCOPES)[number];

/** Those of the scopes asked for that the visitor's role allows. */
export function grantableScopes({ role }: Visitor, requested: unknown): OAuthScope[] {
  const asked = String(requested).split(' ');
  return [...OPENID_SCOPES, ...ROLE_SCOPES[role]].filter((scope) => asked.includes(scope));
}

/**
 * Makes the sign-in that a visitor has approved, for an application or else for the CLI, and returns its id. It lapses
 * soon unless its code is exchanged. A visitor who was signed out meanwhile gets none.
 */
export async function approveSignIn(
  tx: Transaction,
  visitor: Visitor,
  { applicationId, scopes, browser }: { applicationId?: string; scopes: readonly OAuthScope[]; browser: Browser },
): Promise<string | undefined> {
  if (!(await lockVisitor(tx, visitor))) return undefined;
  const { userId, authenticatedAt, linkId } = visitor;
  const consentId = applicationId && (await recordConsent(tx, userId, applicationId, scopes));
  const kind = applicationId ? 'application' : 'cli';
  return createSignIn(tx, {
    ...browser,
    userId,
    kind,
    consentId,
    linkId,
    scopes,
    authenticatedAt,
    seconds: DEVICE_CODE_SECONDS,
  });
}
