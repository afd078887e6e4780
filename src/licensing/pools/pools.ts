/** A pool as its members and an admin see it. */

import Type, { type Static } from 'typebox';
import { type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryOr, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Caller } from '../../http/caller.ts';
import { Id, Name, Nullable, Paged, Time } from '../../http/schemas.ts';
import { hasLapsed, STANDING, standingFields } from '../authorizations/standing.ts';
import { OPTIONS } from '../products/products.ts';
import { IS_HELD, IS_IN_USE, RECOVERY_UNTIL } from '../seats/windows.ts';
import { isPresentSeatOf, isSeatOf } from './seat-keys.ts';

export const PoolEntitlement = Type.Object({
  pool_id: Id,
  name: Name,
  application_id: Id,
  product_id: Id,
  seats: Type.Integer(),
  status: Type.Enum(['active', 'disabled', 'expired']),
  expires_at: Nullable(Time),
  ...STANDING,
  features: OPTIONS.features,
  max_borrow_seconds: OPTIONS.max_borrow_seconds,
});
export type PoolEntitlement = Static<typeof PoolEntitlement>;

export const Pool = Type.Object({
  ...PoolEntitlement.properties,
  seats_in_use: Type.Integer({ description: 'Open windows, those of removed seats too' }),
  removed_seats_in_use: Type.Integer(),
  members: Type.Integer(),
  created_at: Time,
});
export type Pool = Static<typeof Pool>;

/** A member is told how many seats are free, which acquiring would tell them too, and nothing about who holds the rest. */
export const OwnPool = Type.Object({
  ...PoolEntitlement.properties,
  manager: Type.Boolean(),
  seats_free: Type.Integer(),
  recovery_until: Nullable(
    Type.String({ ...Time, description: 'Until when a recovery keeps every free seat from everyone' }),
  ),
});
export type OwnPool = Static<typeof OwnPool>;

export const PoolFilter = Paged({ product_id: Id, user_id: Id, name: Name });

const ENTITLEMENT_FIELDS = `
  p.id as pool_id, p.name, product.application_id, p.product_id, p.seats,
  case when ${hasLapsed('p')} then 'expired' when p.seats = 0 then 'disabled' else 'active' end
    as status,
  p.expires_at, ${standingFields('p', 'p.seats > 0')}, product.features, product.max_borrow_seconds`;
const FROM = 'from pools p join products product on product.id = p.product_id and not p.deleted';
const SELECT = `
  select ${ENTITLEMENT_FIELDS}, p.created_at,
    (select count(*) from pool_members m where pool_id = p.id
      and not exists (select from pool_keys where user_id = m.user_id)) as members,
    (select count(*) from leases l where ${isSeatOf('p.id')} and ${IS_IN_USE}) as seats_in_use,
    (select count(*) from authorizations a join leases l on l.key = a.id
      where a.pool_id = p.id and a.status = 'cancelled' and ${IS_IN_USE}) as removed_seats_in_use
  ${FROM}`;
const SELECT_OWN = `
  select ${ENTITLEMENT_FIELDS}, own.manager,
    p.seats - (select count(*) from leases l where ${isPresentSeatOf('p.id')} and ${IS_HELD}) as seats_free,
    (select min(until) from leases l, lateral (select ${RECOVERY_UNTIL} as until) recovery
      where ${isPresentSeatOf('p.id')} and not (${IS_IN_USE}) having count(until) = count(*)) as recovery_until
  ${FROM} join pool_members own on own.pool_id = p.id`;
const HAS_MEMBER = 'p.id in (select pool_id from pool_members where user_id = ?)';

export function findPool(sql: Sql, id: string): Promise<Outcome<Pool>> {
  return queryOr(sql, 'pool_not_found', `${SELECT} where p.id = $1`, [id]);
}

export function findPoolEntitlement(sql: Sql, id: string): Promise<Outcome<PoolEntitlement>> {
  return queryOr(sql, 'pool_not_found', `select ${ENTITLEMENT_FIELDS} ${FROM} where p.id = $1`, [id]);
}

export function listPools(sql: Sql, filter: Static<typeof PoolFilter>): Promise<Page<Pool>> {
  const where = { 'p.product_id = ?': filter.product_id, 'p.name = ?': filter.name, [HAS_MEMBER]: filter.user_id };
  return readPage<Pool>(sql, { select: SELECT, where, orderBy: 'p.id' }, filter);
}

export function listPoolEntitlements(sql: Sql, caller: Caller, page: PageRequest): Promise<Page<PoolEntitlement>> {
  const where = { [HAS_MEMBER]: caller.userId, 'product.application_id = ?': caller.applicationId };
  return readPage<PoolEntitlement>(
    sql,
    { select: `select ${ENTITLEMENT_FIELDS} ${FROM}`, where, orderBy: 'p.id' },
    page,
  );
}

/** Those of every application. */
export function listOwnPools(sql: Sql, userId: string, page: PageRequest): Promise<Page<OwnPool>> {
  return readPage<OwnPool>(sql, { select: SELECT_OWN, where: { 'own.user_id = ?': userId }, orderBy: 'p.id' }, page);
}

export async function refuseMissingPool(sql: Sql, id: string, lock = ''): Promise<Refusal | undefined> {
  const found = await sql.query(`select from pools where id = $1 and not deleted ${lock}`, [id]);
  return found.length > 0 ? undefined : refuse('pool_not_found');
}

/** Waits for the pool's grants in flight and keeps new ones out. Refuses if there is no such pool. */
export function lockPool(tx: Transaction, id: string): Promise<Refusal | undefined> {
  return refuseMissingPool(tx, id, 'for no key update');
}
