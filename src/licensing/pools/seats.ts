/** Making a pool, changing how many seats it has, and deleting it. A seat is never deleted: a removed one is `cancelled`. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { FencingToken, Id, Name, Nullable, Strict } from '../../http/schemas.ts';
import { deleteIfKeyUser } from '../../identity/key-users.ts';
import { createLeases } from '../../leases/rows.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { setStatus } from '../authorizations/status.ts';
import { findProduct } from '../products/products.ts';
import { IS_HELD, WINDOW, WINDOW_FIELDS } from '../seats/windows.ts';
import { addMembers, MemberIds } from './members.ts';
import { findPool, lockPool, type Pool } from './pools.ts';
import { isSeatOf } from './seat-keys.ts';

const SeatCount = Type.Integer({ minimum: 0, maximum: 10_000 });

export const NewPool = Strict({ product_id: Id, name: Name, seats: SeatCount, member_ids: Type.Optional(MemberIds) });
export const PoolChanges = Strict({ name: Type.Optional(Name), seats: Type.Optional(SeatCount) });

export const PoolSeat = Type.Object({
  authorization_id: Id,
  generation: FencingToken,
  ...WINDOW,
  removed: Type.Boolean({ description: 'It has left the pool, and is listed until its window closes' }),
  user_id: Nullable(Id),
  user_name: Nullable(Name),
  device_name: Nullable(Type.String()),
});
export type PoolSeat = Static<typeof PoolSeat>;

/** The deadline of the lease `l`, or null unless its window is open. */
const HELD_UNTIL = `case when ${IS_HELD} then l.expires_at end`;

/** The pool's seats, and the removed ones that somebody may still be running on. */
export function listPoolSeats(sql: Sql, poolId: string, page: PageRequest): Promise<Page<PoolSeat>> {
  const select = `
    select a.id as authorization_id, l.generation, ${WINDOW_FIELDS}, u.id as user_id, u.name as user_name,
      g.device_name, a.status <> 'active' as removed
    from authorizations a join leases l on l.key = a.id
      cross join lateral (select ${HELD_UNTIL} as until) held
      left join users u on u.id = a.user_id and held.until is not null and l.holder is not null
      left join pool_grants g on g.pool_id = a.pool_id and g.instance_hash = l.holder and held.until is not null`;
  const where = { "a.pool_id = ? and (a.status = 'active' or held.until is not null)": poolId };
  return readPage<PoolSeat>(sql, { select, where, orderBy: 'a.id' }, page);
}

async function createSeats(tx: Transaction, poolId: string, first: number, last: number): Promise<void> {
  const seats = await queryColumn(
    tx,
    `insert into authorizations (id, pool_id, application_id, product_id, auth_type, max_devices, starts_at, expires_at,
       updates_until)
     select seat_id(p.id, number), p.id, product.application_id, product.id, 'device', 0, p.created_at, p.expires_at,
       p.updates_until
     from pools p join products product on product.id = p.product_id, generate_series($2::int, $3) number
     where p.id = $1 returning id`,
    [poolId, first, last],
  );
  createLeases(tx, seats);
}

/**
 * Free seats are the first to go and the last to come back. A removed seat's window may still be open, so a new seat in
 * its place would let more instances run than the pool has ever had seats.
 */
export async function resize(tx: Transaction, wakeups: Wakeups, poolId: string, wanted: number): Promise<void> {
  const seats = await tx.query<{ id: string; active: boolean }>(
    `select key as id, (select status = 'active' from authorizations where id = l.key) as active
     from leases l where ${isSeatOf('$1')} order by ${HELD_UNTIL} desc nulls last, key`,
    [poolId],
  );
  const present = seats.filter(({ active }) => active).map(({ id }) => id);
  const removed = seats.filter(({ active }) => !active).map(({ id }) => id);
  if (wanted < present.length) await setStatus(tx, wakeups, present.slice(wanted), 'cancelled');
  if (wanted > present.length) await setStatus(tx, wakeups, removed.slice(0, wanted - present.length), 'active');
  if (wanted > seats.length) await createSeats(tx, poolId, seats.length + 1, wanted);
  tx.send('update pools set seats = $2 where id = $1', [poolId, wanted]);
  tx.afterCommit(() => wakeups.publish(poolId));
}

export async function createPool(tx: Transaction, fields: Static<typeof NewPool>): Promise<Outcome<Pool>> {
  const product = await findProduct(tx, fields.product_id);
  if (isRefusal(product)) return product;
  if (product.auth_type !== 'device') {
    return refuse('unsupported_authorization_type', { detail: 'A pool needs a product of the type device.' });
  }
  const { id } = await queryOne<{ id: string }>(
    tx,
    `insert into pools (product_id, name, seats, created_at, expires_at)
     select $1, $2, $4, now, now + make_interval(days => nullif($3, 0)) from leasehold_now() now returning id`,
    [product.product_id, fields.name, product.duration_days, fields.seats],
  );
  await createSeats(tx, id, 1, fields.seats);
  return addMembers(tx, id, fields.member_ids ?? []);
}

export async function updatePool(
  tx: Transaction,
  wakeups: Wakeups,
  id: string,
  { name, seats }: Static<typeof PoolChanges>,
): Promise<Outcome<Pool>> {
  const missingPool = await lockPool(tx, id);
  if (missingPool) return missingPool;
  if (name !== undefined) tx.send('update pools set name = $2 where id = $1', [id, name]);
  if (seats !== undefined) await resize(tx, wakeups, id, seats);
  return findPool(tx, id);
}

/** Its seats are removed as by a resize, and keep their timelines. Whoever holds one can still release it. */
export async function deletePool(tx: Transaction, wakeups: Wakeups, id: string): Promise<Outcome<object>> {
  const missingPool = await lockPool(tx, id);
  if (missingPool) return missingPool;
  await resize(tx, wakeups, id, 0);
  for (const userId of await queryColumn(tx, 'select user_id from pool_keys where pool_id = $1', [id])) {
    await deleteIfKeyUser(tx, wakeups, userId);
  }
  tx.send('delete from pool_members where pool_id = $1', [id]);
  tx.send('update pools set deleted = true where id = $1', [id]);
  return {};
}
