/** An authorization as its own user sees it: nothing about devices or codes. */
import Type, { type Static } from 'typebox';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import type { Caller } from '../http/caller.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import { AuthType } from './products.ts';

export const STORED_STATUSES = ['active', 'disabled', 'cancelled', 'refunded'] as const;
export type StoredStatus = (typeof STORED_STATUSES)[number];

export const Entitlement = Type.Object({
  authorization_id: Id,
  application_id: Id,
  auth_type: AuthType,
  status: Type.Enum([...STORED_STATUSES, 'expired']),
  starts_at: Time,
  expires_at: Nullable(Time),
  perpetual: Type.Boolean(),
  all_future_updates: Type.Boolean(),
});
export type Entitlement = Static<typeof Entitlement>;

/** These two read `authorizations` under the name `a`. */
export const PRESENT_STATUS = `case when a.status = 'active' and a.expires_at <= (select leasehold_now()) then 'expired' else a.status end`;
export const ENTITLEMENT_FIELDS: string = `
  a.id as authorization_id, a.application_id, a.auth_type, ${PRESENT_STATUS} as status, a.starts_at, a.expires_at,
  a.expires_at is null as perpetual, a.expires_at is null as all_future_updates`;

const SELECT = `select ${ENTITLEMENT_FIELDS} from authorizations a`;

export function readEntitlement(sql: Sql, authorizationId: string): Promise<Entitlement> {
  return queryOne<Entitlement>(sql, `${SELECT} where a.id = $1`, [authorizationId]);
}

export function listEntitlements(sql: Sql, caller: Caller, page: PageRequest): Promise<Page<Entitlement>> {
  const where = { 'a.user_id = ?': caller.userId, 'a.application_id = ?': caller.applicationId };
  return readPage<Entitlement>(sql, { select: SELECT, where, orderBy: 'a.id', cursorField: 'authorization_id' }, page);
}
