/** Turns Bearer tokens into callers. Nothing is cached: a token is read afresh in the transaction that relies on it. */
import { prepared, type Sql } from '../db/sql.ts';
import type { Access, Caller } from '../http/caller.ts';
import { type Outcome, refuse } from '../refusals.ts';
import { hashSecret } from '../secrets.ts';
import { ADMIN_ID, ADMIN_TOKEN_SCOPES, ROLE_SCOPES, type Role } from './roles.ts';

interface TokenRow extends Omit<Caller, 'scopes'> {
  readonly hash: string;
  readonly role: Role;
  readonly scope: string;
}

const READ_LIVE_TOKENS = prepared(`
  select t.hash, t.id as "tokenId", t.user_id as "userId", t.application_id as "applicationId", t.scope, u.role
  from tokens t join users u on u.id = t.user_id
  where t.hash = any($1) and not u.disabled
    and (t.expires_at is null or t.expires_at > (select leasehold_now()))
    and (t.application_id is null or t.application_id in (select id from applications where not disabled))`);

const SETTINGS_ADMIN: Caller = { userId: ADMIN_ID, tokenId: null, applicationId: null, scopes: ADMIN_TOKEN_SCOPES };

export function admit(caller: Caller | undefined, { scopes, orScope }: Access): Outcome<Caller> {
  if (!caller) return refuse('invalid_token');
  if (scopes.every((scope) => caller.scopes.includes(scope))) return caller;
  if (orScope && caller.scopes.includes(orScope)) return caller;
  return refuse('insufficient_scope', {
    detail: `This call needs ${scopes.join(' and ')}${orScope ? ` or ${orScope}` : ''}.`,
  });
}

export class Callers {
  readonly #adminTokenHash: string | undefined;

  constructor(adminToken: string | undefined) {
    this.#adminTokenHash = adminToken && hashSecret(adminToken);
  }

  /** The callers by token hash. A token that is not valid now has no entry. */
  async read(sql: Sql, tokenHashes: string[]): Promise<Map<string, Caller>> {
    const callers = new Map<string, Caller>();
    for (const { hash, tokenId, userId, applicationId, role, scope } of await sql.query<TokenRow>(READ_LIVE_TOKENS, [
      tokenHashes,
    ])) {
      const granted = scope.split(' ');
      const scopes = ROLE_SCOPES[role].filter((each) => granted.includes(each));
      callers.set(hash, { userId, tokenId, applicationId, scopes });
    }
    if (this.#adminTokenHash) callers.set(this.#adminTokenHash, SETTINGS_ADMIN);
    return callers;
  }

  readonly authenticate = async (sql: Sql, tokenHash: string, access: Access): Promise<Outcome<Caller>> =>
    admit((await this.read(sql, [tokenHash])).get(tokenHash), access);
}
