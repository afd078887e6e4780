/** What a batch of pool acquires reads and writes. It skips whatever is locked, and so never waits for anyone. */
import type { Lease } from '../../../machines/lease/lease.ts';
import { columns, prepared, queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { noteDevices, type SignInOnDevice } from '../../identity/sign-ins.ts';
import { LEASE_FIELDS } from '../../leases/rows.ts';
import { saveTombstones, type Tombstone } from '../seats/grants.ts';
import { IS_HELD } from '../seats/windows.ts';
import { isPresentSeatOf, isSeatOf } from './seat-keys.ts';

interface Requester {
  readonly poolId: string;
  readonly userId: string | undefined;
  readonly instanceHash: string;
}

export interface Membership {
  /** These four are the pool's, and null if there is no such pool or the user is no member. */
  readonly applicationId: string | null;
  readonly endsAt: number | null;
  readonly maxBorrowSeconds: number | null;
  readonly updatesUntil: number | null;
  /** False while the user is being deleted. */
  readonly userLocked: boolean;
  /** The seat that this instance was granted before. */
  readonly earlierSeat: string | null;
}

export interface PoolGrant extends Tombstone, SignInOnDevice {
  readonly poolId: string;
  readonly userId: string;
}

const LOCK_POOLS = prepared('select id from pools where id = any($1) for no key update skip locked');

const READ_MEMBERSHIPS = prepared(`
  select pool.*,
    (select true from users where id = asked.user_id for key share skip locked) is not null as "userLocked",
    (select authorization_id from pool_grants where pool_id = asked.pool_id and instance_hash = asked.instance)
      as "earlierSeat"
  from unnest($1::text[], $2::text[], $3::text[]) with ordinality asked (pool_id, user_id, instance, position)
    left join lateral (
      select application_id as "applicationId", epoch_ms(expires_at + make_interval(days => grace_days)) as "endsAt",
        max_borrow_seconds as "maxBorrowSeconds", epoch_ms(updates_until) as "updatesUntil"
      from (select * from pools where id = asked.pool_id offset 0) p join products on products.id = p.product_id
      where (select true from pool_members where pool_id = p.id and user_id = asked.user_id)
      limit 1
    ) pool on true
  order by asked.position`);

// Searches the seats in a circle, starting after the last one granted.
const freeSeats = (side: '>' | '<='): string => `
  select l.* from leases l,
    lateral (select from authorizations where id = l.key and status = 'active' for no key update skip locked) a
  where ${isSeatOf('$1')} and l.key ${side} (select last_seat_id from pools where id = $1) and not (${IS_HELD})
  order by l.key limit $2 for no key update of l skip locked`;
const LOCK_FREE_SEATS = prepared(`
  with onward as (${freeSeats('>')}), again as (${freeSeats('<=')})
  select ${LEASE_FIELDS} from (table onward union all table again limit $2) free`);

const READ_FIRST_FREE_AT = prepared(`
  select epoch_ms(min(case when released then 'epoch' else expires_at end)) as at, bool_and(holder is null) as recovering
  from leases l where ${isPresentSeatOf('$1')}`);

const WRITE_GRANTS = prepared(`
  insert into pool_grants (pool_id, instance_hash, authorization_id, device_name, user_id)
  select * from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[])`);

const SET_USERS = prepared(`
  update authorizations a set user_id = new.user_id from unnest($1::text[], $2::text[]) new (id, user_id)
  where a.ctid = (select ctid from authorizations where id = new.id) and a.user_id is distinct from new.user_id`);

const SET_LAST_SEATS = prepared(`
  update pools set last_seat_id = new.seat from unnest($1::text[], $2::text[]) new (id, seat)
  where pools.ctid = (select ctid from pools where id = new.id)`);

export async function lockFreePools(tx: Transaction, ids: string[]): Promise<Set<string>> {
  return new Set(await queryColumn(tx, LOCK_POOLS, [ids]));
}

/** In the requesters' order. */
export function readMemberships(tx: Transaction, requesters: Requester[]): Promise<Membership[]> {
  return tx.query<Membership>(READ_MEMBERSHIPS, columns(requesters, ['poolId', 'userId', 'instanceHash']));
}

export function lockFreeSeats(tx: Transaction, poolId: string, count: number): Promise<Lease[]> {
  return tx.query<Lease>(LOCK_FREE_SEATS, [poolId, count]);
}

/** The earliest deadline, which is in the past if a seat is free, and null for a pool with no seats. */
export function readFirstFreeAt(sql: Sql, poolId: string): Promise<{ at: number | null; recovering: boolean }> {
  return queryOne(sql, READ_FIRST_FREE_AT, [poolId]);
}

export function savePoolGrants(tx: Transaction, grants: PoolGrant[]): void {
  if (grants.length === 0) return;
  const lastSeats = new Map(grants.map(({ poolId, authorizationId }) => [poolId, authorizationId]));
  saveTombstones(tx, grants);
  noteDevices(tx, grants);
  tx.send(WRITE_GRANTS, columns(grants, ['poolId', 'instanceHash', 'authorizationId', 'deviceName', 'userId']));
  tx.send(SET_USERS, columns(grants, ['authorizationId', 'userId']));
  tx.send(SET_LAST_SEATS, [[...lastSeats.keys()], [...lastSeats.values()]]);
}
