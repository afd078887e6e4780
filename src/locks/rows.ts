/** Loads and stores lock rows. No rule lives here: machines/lease decides. */
import { type Lease, newLease } from '../../machines/lease/lease.ts';
import type { Clock } from '../db/continuity.ts';
import { LOCK_CLASS } from '../db/locks.ts';
import { prepared, queryOne } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { WaitingServer } from './servers.ts';

export interface LockRow {
  /** Its key is the user's id, a slash and the name. */
  readonly lease: Lease;
  /** These two are the latest grant's. */
  readonly value: string | null;
  readonly ttlMs: number;
  readonly waiting: readonly WaitingServer[];
  /** Until then, someone may be waiting to hear of a new holder. */
  readonly observedUntil: number | null;
}

type Stored = [
  generation: number,
  holder: string | null,
  value: string | null,
  ttlMs: number,
  grantedAt: number | null,
  seenAt: number | null,
  expiresAt: number | null,
  released: boolean,
  waiting: readonly WaitingServer[] | null,
  observedUntil: number | null,
];

// Advisory locks, because a row that does not exist cannot be locked. Sharing the floor's row gives the transaction its
// id before the clock is read, and by that id a lost commit is noticed. The empty delete locks the table, so that the
// repair of a clock step cannot fall between reading the rows and reading the clock.
const TRY_LOCKS = prepared(`
  with _ as (delete from locks where false)
  select array_to_json(array(
    select key from json_array_elements_text($1) key
    where not pg_try_advisory_xact_lock(${LOCK_CLASS.lockRow}, hashtext(key)))) as busy
  from lock_floor for key share`);

// One snapshot for the rows and the floor, so a row that has been deleted is counted in the floor.
const READ = prepared(`
  select (select floor from lock_floor),
    array_to_json(array(
      select (
        select json_build_array(generation, holder, value, ttl_ms, epoch_ms(granted_at), epoch_ms(seen_at),
          epoch_ms(expires_at), released, waiting, epoch_ms(observed_until))
        from locks where key = wanted)
      from json_array_elements_text($1) wanted)) as stored`);

// Times are sent as milliseconds after $2, since small integers are the quickest to write and to parse.
const SAVE = prepared(`
  insert into locks
  select key, generation, holder, value, ttl, from_epoch_ms($2::float8 + granted), from_epoch_ms($2 + seen),
    from_epoch_ms($2 + expires), released, waiting, from_epoch_ms($2 + observed)
  from json_to_recordset($1) as new (key text, generation bigint, holder text, value text, ttl integer,
    granted bigint, seen bigint, expires bigint, released boolean, waiting json, observed bigint)
  on conflict (key) do update set generation = excluded.generation, holder = excluded.holder, value = excluded.value,
    ttl_ms = excluded.ttl_ms, granted_at = excluded.granted_at, seen_at = excluded.seen_at,
    expires_at = excluded.expires_at, released = excluded.released, waiting = excluded.waiting,
    observed_until = excluded.observed_until`);

export const lockKey = (userId: string, name: string): string => `${userId}/${name}`;

function rowOf(key: string, stored: Stored | null | undefined): LockRow {
  if (!stored) return { lease: newLease(key), value: null, ttlMs: 0, waiting: [], observedUntil: null };
  const [generation, holder, value, ttlMs, grantedAt, seenAt, expiresAt, released, waiting, observedUntil] = stored;
  const state = released ? 'idle' : 'leased';
  const lease: Lease = { ...newLease(key), state, generation, holder, grantedAt, seenAt, expiresAt, released };
  return { lease, value, ttlMs, waiting: waiting ?? [], observedUntil };
}

/** Never waits: a key that another transaction holds is left out. One with no row is given as never held. */
export async function lockFreeRows(
  tx: Transaction,
  keys: readonly string[],
): Promise<{ clock: Clock; rows: Map<string, LockRow> }> {
  const values = [JSON.stringify(keys)];
  const [{ busy }, { floor, stored }, { now, heldUntil, floor: recoveryFloor }] = await Promise.all([
    queryOne<{ busy: string[] }>(tx, TRY_LOCKS, values),
    queryOne<{ floor: number; stored: (Stored | null)[] }>(tx, READ, values),
    tx.readClock(),
  ]);
  const rows = new Map(keys.map((key, index) => [key, rowOf(key, stored[index])]));
  for (const key of busy) rows.delete(key);
  return { clock: { now, heldUntil, floor: Math.max(floor, recoveryFloor) }, rows };
}

/** The rows must be locked, and each given once. */
export function saveRows(tx: Transaction, rows: readonly LockRow[], now: number): void {
  const fromNow = (time: number | null): number | undefined => (time === null ? undefined : time - now);
  const records = rows.map(({ lease, value, ttlMs, waiting, observedUntil }) => ({
    key: lease.key,
    generation: lease.generation,
    holder: lease.holder,
    value: value ?? undefined,
    ttl: ttlMs,
    granted: fromNow(lease.grantedAt),
    seen: fromNow(lease.seenAt),
    expires: fromNow(lease.expiresAt),
    released: lease.released,
    waiting: waiting.length > 0 ? waiting : undefined,
    observed: fromNow(observedUntil),
  }));
  if (records.length > 0) tx.send(SAVE, [JSON.stringify(records), now]);
}
