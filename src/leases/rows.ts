/** Loads and stores lease rows. No rule lives here: machines/lease decides. */
import type { Lease } from '../../machines/lease/lease.ts';
import { columns, prepared, type Sql, type Statement } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';

/** The columns of `leases` that make a `Lease`. */
export const LEASE_FIELDS = `
  key, state, generation, lease_id as "leaseId", holder, origin, epoch_ms(granted_at) as "grantedAt",
  epoch_ms(seen_at) as "seenAt", epoch_ms(expires_at) as "expiresAt", released, revoked,
  transfer_target as "transferTarget"`;

const SELECT = `select ${LEASE_FIELDS} from leases where key = any($1)`;
const READ = prepared(SELECT);
const LOCK = prepared(`${SELECT} order by key for no key update`);
const LOCK_UNLESS_LOCKED = prepared(`${SELECT} for no key update skip locked`);

// A recovery may have lost an earlier row for the same key or code, so a new row starts as recovery left the old ones.
const CREATE = prepared(`
  insert into leases (key, generation, state, released, revoked, expires_at)
  select key, coalesce(latest.floor, 0), case when until is null then 'idle' else 'revoked' end, until is null,
    until is not null, until
  from unnest($1::id[]) key
    left join recoveries latest on latest.floor = (select max(floor) from recoveries)
    left join lateral (select hold_end(key, latest) as until where key not like '%/%') hold
      on until > (select leasehold_now())
  order by key on conflict do nothing`);

const SAVE = prepared(`
  update leases set state = new.state, generation = new.generation, lease_id = new.lease_id, holder = new.holder,
    origin = new.origin, granted_at = from_epoch_ms(new.granted_at), seen_at = from_epoch_ms(new.seen_at),
    expires_at = from_epoch_ms(new.expires_at), released = new.released, revoked = new.revoked,
    transfer_target = new.transfer_target
  from unnest($1::text[], $2::text[], $3::bigint[], $4::uuid[], $5::text[], $6::text[], $7::float8[], $8::float8[],
      $9::float8[], $10::boolean[], $11::boolean[], $12::text[])
    new (key, state, generation, lease_id, holder, origin, granted_at, seen_at, expires_at, released, revoked,
      transfer_target)
  where leases.key = new.key`);

const SAVE_TIMES = prepared(`
  update leases set seen_at = from_epoch_ms(new.seen_at), expires_at = from_epoch_ms(new.expires_at)
  from unnest($1::text[], $2::float8[], $3::float8[]) new (key, seen_at, expires_at)
  where leases.key = new.key`);

async function byKey(sql: Sql, statement: Statement, keys: readonly string[]): Promise<Map<string, Lease>> {
  const leases = new Map<string, Lease>();
  for (const lease of await sql.query<Lease>(statement, [keys])) leases.set(lease.key, lease);
  return leases;
}

/** For showing a lease. A decision that is stored or acted on needs the lock. */
export function readLeases(sql: Sql, keys: readonly string[]): Promise<Map<string, Lease>> {
  return byKey(sql, READ, keys);
}

/**
 * Locks in key order, waiting if need be. Read the clock and every other table in a later statement: this one's view
 * of them is from before its wait.
 */
export function lockLeases(tx: Transaction, keys: readonly string[]): Promise<Map<string, Lease>> {
  return byKey(tx, LOCK, keys);
}

/** Never waits: a row that another transaction holds is left out. */
export function lockFreeLeases(tx: Transaction, keys: readonly string[]): Promise<Map<string, Lease>> {
  return byKey(tx, LOCK_UNLESS_LOCKED, keys);
}

/** A row that does not exist cannot be locked, so each is made, with no holder, before its first use. */
export function createLeases(tx: Transaction, keys: readonly string[]): void {
  tx.send(CREATE, [keys]);
}

/** The rows must be locked, and each key given once. */
export function saveLeases(tx: Transaction, leases: readonly Lease[]): void {
  if (leases.length === 0) return;
  tx.send(
    SAVE,
    columns(leases, [
      'key',
      'state',
      'generation',
      'leaseId',
      'holder',
      'origin',
      'grantedAt',
      'seenAt',
      'expiresAt',
      'released',
      'revoked',
      'transferTarget',
    ]),
  );
}

/** As `saveLeases`, for rows that were only renewed. It sends a quarter as much. */
export function saveRenewals(tx: Transaction, leases: readonly Lease[]): void {
  if (leases.length > 0) tx.send(SAVE_TIMES, columns(leases, ['key', 'seenAt', 'expiresAt']));
}
