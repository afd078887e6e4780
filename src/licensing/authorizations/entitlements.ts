/** An authorization as its own user sees it: nothing about devices or codes. */

import Type, { type Static } from 'typebox';
import { DEFAULT_PAGE_SIZE, type PageRequest, readPage } from '../../db/pages.ts';
import { queryOne, type Sql } from '../../db/sql.ts';
import type { Caller } from '../../http/caller.ts';
import { Id, Nullable, Time } from '../../http/schemas.ts';
import { listPoolEntitlements, type PoolEntitlement } from '../pools/pools.ts';
import { AuthType, OPTIONS } from '../products/products.ts';
import { hasLapsed, STANDING, standingFields } from './standing.ts';

export const STORED_STATUSES = ['active', 'disabled', 'cancelled', 'refunded'] as const;
export type StoredStatus = (typeof STORED_STATUSES)[number];

export const Entitlement = Type.Object({
  authorization_id: Id,
  application_id: Id,
  product_id: Id,
  auth_type: AuthType,
  status: Type.Enum([...STORED_STATUSES, 'expired']),
  starts_at: Time,
  expires_at: Nullable(Time),
  perpetual: Type.Boolean(),
  all_future_updates: Type.Boolean({ description: 'Neither the licence nor its updates have an end' }),
  ...STANDING,
  trial: Type.Boolean(),
  features: OPTIONS.features,
  max_borrow_seconds: OPTIONS.max_borrow_seconds,
});
export type Entitlement = Static<typeof Entitlement>;

/** These two read `authorizations` under the name `a`. */
export const PRESENT_STATUS: string = `case when a.status = 'active' and ${hasLapsed('a', 'a.trial')} then 'expired' else a.status end`;
export const ENTITLEMENT_FIELDS: string = `
  a.id as authorization_id, a.application_id, a.product_id, a.auth_type, ${PRESENT_STATUS} as status, a.starts_at, a.expires_at,
  a.expires_at is null as perpetual, a.trial,
  a.expires_at is null and a.updates_until is null as all_future_updates,
  ${standingFields('a', "a.status = 'active'", 'a.trial')},
  (select features from products where id = a.product_id),
  (select max_borrow_seconds from products where id = a.product_id)`;

const SELECT = `select ${ENTITLEMENT_FIELDS} from authorizations a`;

export function readEntitlement(sql: Sql, authorizationId: string): Promise<Entitlement> {
  return queryOne<Entitlement>(sql, `${SELECT} where a.id = $1`, [authorizationId]);
}

/** A pool's id sorts after every authorization's, so one cursor runs through the pools and on into the authorizations. */
export async function listEntitlements(
  sql: Sql,
  caller: Caller,
  page: PageRequest,
): Promise<{ pools: PoolEntitlement[]; authorizations: Entitlement[]; next_cursor: string | null }> {
  const where = { 'a.user_id = ? and a.pool_id is null': caller.userId, 'a.application_id = ?': caller.applicationId };
  const [{ rows: pools, next_cursor: morePools }, own] = await Promise.all([
    listPoolEntitlements(sql, caller, page),
    readPage<Entitlement>(sql, { select: SELECT, where, orderBy: 'a.id' }, page),
  ]);
  const authorizations = own.rows.slice(0, (page.limit ?? DEFAULT_PAGE_SIZE) - pools.length);
  const more = morePools !== null || own.next_cursor !== null || authorizations.length < own.rows.length;
  const last = authorizations.at(-1)?.authorization_id ?? pools.at(-1)?.pool_id;
  return { pools, authorizations, next_cursor: more && last ? last : null };
}
