/** Turns Bearer tokens into callers. Nothing is cached: a token is read afresh in the transaction that relies on it. */

import { type Outcome, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { Batcher } from '../db/batcher.ts';
import { prepared, type Sql } from '../db/sql.ts';
import type { CallServices } from '../http/call.ts';
import type { Access, Caller } from '../http/caller.ts';
import type { Screen } from '../http/shares.ts';
import type { Settings } from '../settings/settings.ts';
import { ADMIN_ID, ADMIN_TOKEN_SCOPES, ROLE_SCOPES, type Role } from './roles.ts';

interface TokenRow extends Omit<Caller, 'scopes'> {
  readonly hash: string;
  readonly role: Role | 'disabled';
  readonly scope: string;
}

// Subqueries, not joins, as db/index-plans.ts explains. Nearly every user is an enabled customer and nearly every
// application is enabled, so they look for the exceptions, which have small indexes of their own.
const READ_LIVE_TOKENS = prepared(`
  select hash, id as "tokenId", user_id as "userId", application_id as "applicationId", sign_in_id as "signInId",
    scope, coalesce((
      select case when disabled then 'disabled' else role end from users
      where id = t.user_id and (disabled or role <> 'customer')
    ), 'customer') as role
  from tokens t
  where hash = any($1) and (expires_at is null or expires_at > (select leasehold_now()))
    and (select true from applications where id = t.application_id and disabled) is null`);

const SETTINGS_ADMIN: Caller = { userId: ADMIN_ID, tokenId: null, applicationId: null, scopes: ADMIN_TOKEN_SCOPES };

export function checkAccess(caller: Caller | undefined, { scopes, orScope = [] }: Access): Outcome<Caller> {
  if (!caller) return refuse('invalid_token');
  if (scopes.every((scope) => caller.scopes.includes(scope))) return caller;
  const others = typeof orScope === 'string' ? [orScope] : orScope;
  if (others.some((scope) => caller.scopes.includes(scope))) return caller;
  return refuse('insufficient_scope', {
    detail: `This call needs ${[scopes.join(' and '), ...others].join(' or ')}.`,
  });
}

/** The callers by token hash. A token that is not valid now has no entry. */
export async function readCallers(
  sql: Sql,
  { adminToken }: Settings,
  requests: readonly { tokenHash: string }[],
): Promise<Map<string, Caller>> {
  const callers = new Map<string, Caller>();
  const hashes = new Set(requests.map(({ tokenHash }) => tokenHash));
  const rows = await sql.query<TokenRow>(READ_LIVE_TOKENS, [[...hashes]]);
  for (const { hash, tokenId, userId, applicationId, signInId, role, scope } of rows) {
    if (role === 'disabled') continue;
    const granted = scope.split(' ');
    const scopes = ROLE_SCOPES[role].filter((each) => granted.includes(each));
    callers.set(hash, { userId, tokenId, applicationId, signInId, scopes });
  }
  if (adminToken) callers.set(hashSecret(adminToken), SETTINGS_ADMIN);
  return callers;
}

export function authenticator(settings: Settings): CallServices['authenticate'] {
  return async (sql, tokenHash, access) =>
    checkAccess((await readCallers(sql, settings, [{ tokenHash }])).get(tokenHash), access);
}

/** Checks many tokens in one statement. It locks nothing, so its batches can be large. */
export function tokenScreen(sql: Sql, settings: Settings): Screen {
  const batcher = new Batcher<Parameters<Screen>[0], Outcome<Caller>>({
    maxBatch: 512,
    callerOf: ({ tokenHash }) => tokenHash,
    async run(calls) {
      const callers = await readCallers(sql, settings, calls);
      return calls.map(({ tokenHash, access }) => checkAccess(callers.get(tokenHash), access));
    },
  });
  return (call) => batcher.submit(call);
}
