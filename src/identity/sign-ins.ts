/** A sign-in is one browser, one copy of an application or one CLI. Its tokens end with it. */

import Type, { type Static } from 'typebox';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { columns, prepared, queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Nullable, Time } from '../http/schemas.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { accessRevoked } from './revocation.ts';
import type { Role } from './roles.ts';

export const SIGN_IN_IDLE_SECONDS: number = 180 * 86_400;
const MAX_USER_AGENT_LENGTH = 255;

export const SignIn = Type.Object({
  sign_in_id: Id,
  user_id: Id,
  kind: Type.Enum(['browser', 'application', 'cli']),
  application_id: Nullable(Id),
  application_name: Nullable(Name),
  scopes: Type.Array(Type.String()),
  address: Type.String({ description: 'Of the browser in which the user signed in' }),
  user_agent: Type.String(),
  device_name: Nullable(Type.String({ description: 'Of the device on which it was last granted a seat' })),
  created_at: Time,
  last_used_at: Time,
  expires_at: Time,
});
export type SignIn = Static<typeof SignIn>;

/** Where a person is, as their browser shows it. */
export interface Browser {
  /** The same from one sign-in to the next, until the browser's cookies are cleared. */
  readonly id: string;
  readonly address: string;
  readonly userAgent: string;
}

export interface NewSignIn extends Omit<Browser, 'id'> {
  readonly userId: string;
  readonly kind: SignIn['kind'];
  readonly seconds: number;
  readonly secretHash?: string;
  readonly consentId?: string;
  /** The link to a provider by which the user came in. */
  readonly linkId?: string | null;
  readonly scopes?: readonly string[];
  /** When the user proved who they are, if that was before now. */
  readonly authenticatedAt?: string;
  readonly awaitsCode?: boolean;
}

/** Lock the user's row first, so that a password change either sees this sign-in or comes before its checks. */
export async function createSignIn(tx: Transaction, fields: NewSignIn): Promise<string> {
  const { userId, kind, consentId, linkId, scopes = [], secretHash, address, authenticatedAt, seconds } = fields;
  const { awaitsCode = false } = fields;
  const userAgent = fields.userAgent.slice(0, MAX_USER_AGENT_LENGTH);
  const { id } = await queryOne<{ id: string }>(
    tx,
    `insert into sign_ins (user_id, kind, consent_id, scopes, secret_hash, address, user_agent, authenticated_at,
       expires_at, link_id, awaits_code)
     values ($1, $2, $3, $4, $5, $6, $7, coalesce($8, leasehold_now()), leasehold_now() + make_interval(secs => $9), $10, $11)
     returning id`,
    [userId, kind, consentId, scopes, secretHash, address, userAgent, authenticatedAt, seconds, linkId, awaitsCode],
  );
  return id;
}

const NOTE_DEVICES = prepared(`
  update sign_ins set device_hash = new.device, device_name = new.name
  from unnest($1::text[], $2::text[], $3::text[]) new (id, device, name)
  where sign_ins.ctid = (
    select ctid from sign_ins where id = new.id and device_hash is distinct from new.device for no key update skip locked)`);

export interface SignInOnDevice {
  readonly signInId: string | null | undefined;
  readonly deviceHash: string;
  readonly deviceName: string | undefined;
}

/** It never waits, since its caller holds lease rows, which come after sign-ins in the lock order. */
export function noteDevices(tx: Transaction, all: readonly SignInOnDevice[]): void {
  const signedIn = all.filter(({ signInId }) => signInId);
  if (signedIn.length > 0) tx.send(NOTE_DEVICES, columns(signedIn, ['signInId', 'deviceHash', 'deviceName']));
}

const DEVICE_NAME = `coalesce((
  select b.device_name from authorizations owned join bindings b on b.authorization_id = owned.id
  where owned.user_id = s.user_id and b.device_hash = s.device_hash order by b.renamed desc limit 1), s.device_name)`;

const SELECT_LIVE = `
  select s.id as sign_in_id, s.user_id, s.kind, c.application_id, a.name as application_name, s.scopes,
    s.address, s.user_agent, ${DEVICE_NAME} as device_name, s.created_at, s.last_used_at, s.expires_at
  from (select * from sign_ins where expires_at > (select leasehold_now()) and not awaits_code) s
    left join consents c on c.id = s.consent_id left join applications a on a.id = c.application_id`;

export function listSignIns(sql: Sql, filter: PageRequest & { user_id?: string; role?: Role }): Promise<Page<SignIn>> {
  const where = { 's.user_id = ?': filter.user_id, '(select role from users where id = s.user_id) = ?': filter.role };
  return readPage<SignIn>(sql, { select: SELECT_LIVE, where, orderBy: 's.id' }, filter);
}

/** A new password calls for this. Tokens that an admin issued belong to no sign-in, and stay. */
export function revokeSignInsAndConsents(tx: Transaction, wakeups: Wakeups, userId: string): void {
  tx.send('delete from consents where user_id = $1', [userId]);
  tx.send('delete from sign_ins where user_id = $1', [userId]);
  accessRevoked(tx, wakeups, userId);
}

/** Those that can act on the account: browsers and command lines. Applications stay signed in, and their work goes on. */
export function revokeOwnSignIns(tx: Transaction, wakeups: Wakeups, userId: string, exceptId = ''): void {
  tx.send("delete from sign_ins where user_id = $1 and kind <> 'application' and id <> $2", [userId, exceptId]);
  accessRevoked(tx, wakeups, userId);
}
