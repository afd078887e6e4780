/**
 * The provider's grants and tokens, kept as sign-ins. A grant is a sign-in, and nothing that is found has an `exp`:
 * the database's clock has already decided that it is valid.
 *
 * Every refresh token of a sign-in begins with the same secret. So a retired token needs no row to be recognised,
 * and a sign-in stays a few rows however often it is refreshed.
 */
import type { Adapter, AdapterPayload } from 'oidc-provider';
import { hashSecret, newSecret } from '../../basics/secrets.ts';
import { prepared } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Services } from '../../runtime/services.ts';
import { purgeStatement } from '../expiry.ts';
import { revokeRow } from '../revocation.ts';
import { SIGN_IN_IDLE_SECONDS } from '../sign-ins.ts';
import { ACCESS_TOKEN_SECONDS, CLI_CLIENT_ID, REFRESH_GRACE_SECONDS } from './protocol.ts';

const familyOf = (refreshToken: string): string => refreshToken.split('~', 1).join();

export function newRefreshToken(predecessor: string | undefined): string {
  return `${predecessor ? familyOf(predecessor) : newSecret('lhr')}~${newSecret('r')}`;
}

// Subqueries, not joins, as db/index-plans.ts explains.
const LIVE_GRANTS = `
  select s.id as "grantId", s.user_id as "accountId", array_to_string(s.scopes, ' ') as scope,
    coalesce(
      (select client_id from applications where id = (select application_id from consents where id = s.consent_id)),
      '${CLI_CLIENT_ID}') as "clientId",
    floor(extract(epoch from s.authenticated_at))::bigint as "authTime"
  from sign_ins s where s.kind <> 'browser' and s.expires_at > leasehold_now()`;

// Planning these takes longer than running them, and every running program refreshes four times an hour.
const FIND_GRANT = prepared(`${LIVE_GRANTS} and s.id = $1`);
const LOCK_USER = prepared('select from users where id = $1 for key share');
const EXTEND = prepared(`
  update sign_ins set last_used_at = leasehold_now(), secret_hash = coalesce(secret_hash, $3),
    expires_at = greatest(expires_at, leasehold_now() + make_interval(secs => $2))
  where id = $1 returning id`);
const ADD_ACCESS_TOKEN = prepared(`
  insert into tokens (hash, sign_in_id, user_id, application_id, scope, expires_at)
  select $1, id, user_id, (select application_id from consents where id = s.consent_id), $3,
    last_used_at + make_interval(secs => ${ACCESS_TOKEN_SECONDS})
  from sign_ins s where id = $2`);
const ADD_REFRESH_TOKEN = prepared(`
  with retired as (delete from refresh_tokens where sign_in_id = $2::id and retires_at <= leasehold_now())
  insert into refresh_tokens (hash, sign_in_id) values ($1, $2)`);
const FIND_REFRESH_TOKEN = prepared(`
  select g.*, (select retires_at is null or retires_at > leasehold_now() from refresh_tokens where hash = $2)
    is not true as consumed
  from (${LIVE_GRANTS} and s.secret_hash = $1) g`);
const LOCK_FAMILY = prepared('select from sign_ins where secret_hash = $1 for no key update');
const RETIRE_EARLIER = prepared(`
  update refresh_tokens set retires_at = leasehold_now() + make_interval(secs => ${REFRESH_GRACE_SECONDS})
  where sign_in_id = (select sign_in_id from refresh_tokens where hash = $1)
    and serial < (select serial from refresh_tokens where hash = $1) and retires_at is null`);

/** Locks a sign-in and makes it last at least `seconds` more. False when it was revoked in mid-request. */
async function extend(
  tx: Transaction,
  { accountId, grantId }: AdapterPayload,
  seconds: number,
  familyHash?: string,
): Promise<boolean> {
  // The user before the sign-in, which is the order in which deleting a user locks them.
  tx.send(LOCK_USER, [accountId]);
  return (await tx.query(EXTEND, [grantId, seconds, familyHash])).length > 0;
}

export function grantStore({ db, wakeups }: Services): Partial<Adapter> {
  return {
    async find(id) {
      const [grant] = await db.query<AdapterPayload>(FIND_GRANT, [id]);
      return grant && { ...grant, jti: id, openid: { scope: grant.scope } };
    },
    async destroy(id) {
      await db.transaction((tx) => revokeRow(tx, wakeups, 'sign_ins', id));
    },
  };
}

export function accessTokenStore({ db, wakeups }: Services, revoked: () => Error): Partial<Adapter> {
  return {
    async upsert(token, payload) {
      await db.transaction(async (tx) => {
        if (!(await extend(tx, payload, ACCESS_TOKEN_SECONDS))) throw revoked();
        tx.send(ADD_ACCESS_TOKEN, [hashSecret(token), payload.grantId, payload.scope ?? '']);
        // Last, so that this transaction waits for nothing while it holds other sign-ins' tokens.
        tx.send(purgeStatement('tokens'));
      });
    },
    async find(token) {
      const [found] = await db.query<AdapterPayload>(
        `select g."grantId", g."accountId", g."clientId", t.scope
         from tokens t, lateral (${LIVE_GRANTS} and s.id = t.sign_in_id) g
         where t.hash = $1 and t.expires_at > leasehold_now()`,
        [hashSecret(token)],
      );
      return found && { ...found, jti: token };
    },
    async destroy(token) {
      await db.transaction(async (tx) => {
        const [row] = await tx.query<{ id: string }>('select id from tokens where hash = $1', [hashSecret(token)]);
        if (row) await revokeRow(tx, wakeups, 'tokens', row.id);
      });
    },
  };
}

export function refreshTokenStore({ db }: Services, revoked: () => Error): Partial<Adapter> {
  return {
    async upsert(token, payload) {
      await db.transaction(async (tx) => {
        if (!(await extend(tx, payload, SIGN_IN_IDLE_SECONDS, hashSecret(familyOf(token))))) throw revoked();
        tx.send(ADD_REFRESH_TOKEN, [hashSecret(token), payload.grantId]);
      });
    },
    /** The provider revokes the sign-in when a token that is reported as consumed is used. */
    async find(token) {
      const [found] = await db.query<AdapterPayload>(FIND_REFRESH_TOKEN, [
        hashSecret(familyOf(token)),
        hashSecret(token),
      ]);
      return found && { ...found, jti: token };
    },
    /** Using a token does not end it, since the answer may be lost. It starts the grace of those before it. */
    async consume(token) {
      await db.transaction(async (tx) => {
        tx.send(LOCK_FAMILY, [hashSecret(familyOf(token))]);
        tx.send(RETIRE_EARLIER, [hashSecret(token)]);
      });
    },
  };
}
