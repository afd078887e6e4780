/**
 * The provider's grants and tokens, kept as sign-ins. A grant is a sign-in, and nothing that is found has an `exp`:
 * the database's clock has already decided that it lives.
 *
 * Every refresh token of a sign-in begins with the same secret. So a retired token needs no row to be recognised,
 * and a sign-in stays a few rows however often it is refreshed.
 */
import type { Adapter, AdapterPayload } from 'oidc-provider';
import type { Transaction } from '../../db/transaction.ts';
import { hashSecret, newSecret } from '../../secrets.ts';
import type { Services } from '../../services.ts';
import { purgeExpired } from '../expiry.ts';
import { revokeSignIn, SIGN_IN_IDLE_SECONDS } from '../sign-ins.ts';
import { revokeToken } from '../tokens.ts';
import { ACCESS_TOKEN_SECONDS, CLI_CLIENT_ID, REFRESH_GRACE_SECONDS } from './protocol.ts';

const familyOf = (refreshToken: string): string => refreshToken.split('~', 1).join();

export function newRefreshToken(predecessor: string | undefined): string {
  return `${predecessor ? familyOf(predecessor) : newSecret('lhr')}~${newSecret('r')}`;
}

const LIVE_GRANTS = `
  select s.id as "grantId", s.user_id as "accountId", coalesce(a.client_id, '${CLI_CLIENT_ID}') as "clientId",
    array_to_string(s.scopes, ' ') as scope, floor(extract(epoch from s.authenticated_at))::bigint as "authTime"
  from sign_ins s left join consents c on c.id = s.consent_id left join applications a on a.id = c.application_id
  where s.kind <> 'browser' and s.expires_at > leasehold_now()`;

/** Locks a sign-in and makes it last at least `seconds` more. False when it was revoked in mid-request. */
async function extend(tx: Transaction, { accountId, grantId }: AdapterPayload, seconds: number): Promise<boolean> {
  // The user before the sign-in, which is the order in which deleting a user locks them.
  tx.send('select from users where id = $1 for key share', [accountId]);
  const extended = await tx.query(
    `update sign_ins set last_used_at = leasehold_now(),
       expires_at = greatest(expires_at, leasehold_now() + make_interval(secs => $2))
     where id = $1 returning id`,
    [grantId, seconds],
  );
  return extended.length > 0;
}

export function grantStore({ db, wakeups }: Services): Partial<Adapter> {
  return {
    async find(id) {
      const [grant] = await db.query<AdapterPayload>(`${LIVE_GRANTS} and s.id = $1`, [id]);
      return grant && { ...grant, jti: id, openid: { scope: grant.scope } };
    },
    async destroy(id) {
      await db.transaction((tx) => revokeSignIn(tx, wakeups, id));
    },
  };
}

export function accessTokenStore({ db, wakeups }: Services, revoked: () => Error): Partial<Adapter> {
  return {
    async upsert(token, payload) {
      await purgeExpired(db, 'tokens');
      await db.transaction(async (tx) => {
        if (!(await extend(tx, payload, ACCESS_TOKEN_SECONDS))) throw revoked();
        tx.send(
          `insert into tokens (hash, sign_in_id, user_id, application_id, scope, expires_at)
           select $1, s.id, s.user_id, c.application_id, $3, s.last_used_at + make_interval(secs => $4)
           from sign_ins s left join consents c on c.id = s.consent_id where s.id = $2`,
          [hashSecret(token), payload.grantId, payload.scope ?? '', ACCESS_TOKEN_SECONDS],
        );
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
        if (row) await revokeToken(tx, wakeups, row.id);
      });
    },
  };
}

export function refreshTokenStore({ db }: Services, revoked: () => Error): Partial<Adapter> {
  return {
    async upsert(token, payload) {
      await db.transaction(async (tx) => {
        if (!(await extend(tx, payload, SIGN_IN_IDLE_SECONDS))) throw revoked();
        const { grantId } = payload;
        tx.send('update sign_ins set secret_hash = $2 where id = $1 and secret_hash is null', [
          grantId,
          hashSecret(familyOf(token)),
        ]);
        tx.send('insert into refresh_tokens (hash, sign_in_id) values ($1, $2)', [hashSecret(token), grantId]);
        tx.send('delete from refresh_tokens where sign_in_id = $1 and retires_at <= leasehold_now()', [grantId]);
      });
    },
    /** The provider revokes the sign-in when a token that is reported as consumed is used. */
    async find(token) {
      const [found] = await db.query<AdapterPayload>(
        `select g.*, not exists (
           select from refresh_tokens where hash = $2 and (retires_at is null or retires_at > leasehold_now())
         ) as consumed
         from (${LIVE_GRANTS} and s.secret_hash = $1) g`,
        [hashSecret(familyOf(token)), hashSecret(token)],
      );
      return found && { ...found, jti: token };
    },
    /** Using a token does not end it, since the answer may be lost. It starts the grace of those before it. */
    async consume(token) {
      await db.transaction(async (tx) => {
        tx.send('select from sign_ins where secret_hash = $1 for no key update', [hashSecret(familyOf(token))]);
        tx.send(
          `update refresh_tokens earlier set retires_at = leasehold_now() + make_interval(secs => $2)
           from refresh_tokens used
           where used.hash = $1 and earlier.sign_in_id = used.sign_in_id and earlier.serial < used.serial
             and earlier.retires_at is null`,
          [hashSecret(token), REFRESH_GRACE_SECONDS],
        );
      });
    },
  };
}
