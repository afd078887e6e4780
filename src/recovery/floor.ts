/**
 * Moves a database that has gone back in time past everything that it may have forgotten.
 *
 * The promise: afterwards no fencing token is given twice, and no seat is granted while a forgotten window may be open.
 * It holds if whatever served the lost history had stopped beforehand, and the database's clock is right.
 *
 * These are the only changes to lease rows and jobs that no machine decides. They are alike for every row, and there may
 * be millions.
 */
import type pg from 'pg';
import { isSeatSql } from '../leases/kinds.ts';

export interface Recovery {
  readonly seats: number;
  readonly keys: number;
  readonly heldUntil: string;
  /** The products whose seats are held for longer, since a loan may have been lost. */
  readonly lending: { readonly name: string; readonly heldUntil: string }[];
  /** How many unfinished jobs now wait for their executor's word, or an admin's. */
  readonly jobs: number;
}

// The floor is the time in microseconds. No row is granted a million times a second, so it overtakes every token that
// followed an earlier floor, even one that this copy never saw. It stays below 2^53 until the year 2255.
const RECORD = `
  insert into recoveries (floor, at, held_until, after_entry)
  select floor, now, greatest(now + make_interval(secs => $1), (select max(held_until) from recoveries)),
    (select coalesce(max(id), 0) from action_log)
  from leasehold_now() now, cast(epoch_ms(now) * 1000 as bigint) floor
  where floor > coalesce(greatest((select max(generation) from leases), (select max(floor) from recoveries)), 0)
  returning floor, held_until`;

const HOLD_LOANS = `
  insert into loan_holds
  select id, at, at + make_interval(secs => max_borrow_seconds) from products, recoveries
  where floor = $1 and max_borrow_seconds > 0`;

const READ_LENDING = `
  select name, max(held_until) as held_until from loan_holds join products on id = product_id where held_until > $1
  group by id order by 2, name`;

// The hold is about to overwrite how each latest lease ended. As a grant would, it keeps that on a tombstone: one with
// no device, which no instance's hash can match.
const KEEP_LAST_WINDOWS = `
  insert into tombstones (authorization_id, instance_hash, generation, previous_seen_at, previous_ended_at, previous_released)
  select key, 'recovery ' || $1::bigint, $1, seen_at, expires_at, released
  from leases where ${isSeatSql('key')} and holder is not null`;

// Each seat becomes a revoked lease that nobody holds, so nobody can renew it, release it or pass the fence with it.
const HOLD_SEATS = `
  update leases set generation = floor, lease_id = null, holder = null, released = false, revoked = true,
    state = case when transfer_target is null then 'revoked' else 'transferPending' end,
    expires_at = greatest(expires_at, recoveries.held_until, (
      select held_until from authorizations a join loan_holds using (product_id) where a.id = key and recovered_at = at))
  from recoveries where floor = $1 and ${isSeatSql('key')}`;

// A key keeps its holder, who never sees the token and so carries on under the new one.
const RAISE_KEYS = `update leases set generation = $1 where not ${isSeatSql('key')}`;

// A queued job may have been sent since, so it cannot end as one that never was. The tasks left behind do nothing.
const DOUBT_JOBS = `
  update jobs set status = case status when 'queued' then 'unknown' else status end, in_doubt = true, awaited = false,
    task_id = null, note = 'The database was recovered from an earlier state, and later news of this job may be lost.'
  where ended_at is null`;

/** All or nothing. No Leasehold process may be connected. */
export async function raiseFloor(client: pg.Client, longestTtlSeconds: number): Promise<Recovery> {
  const count = async (text: string, values?: unknown[]): Promise<number> =>
    (await client.query(text, values)).rowCount ?? 0;

  await client.query('begin; set local synchronous_commit = on; set local statement_timeout = 0');
  const [recorded] = (await client.query<{ floor: string; held_until: Date }>(RECORD, [longestTtlSeconds])).rows;
  if (!recorded) {
    throw new Error(
      "The database's clock is earlier than its last recovery. Set the clock, then run: leasehold recover",
    );
  }
  await count(HOLD_LOANS, [recorded.floor]);
  const loans = await client.query<{ name: string; held_until: Date }>(READ_LENDING, [recorded.held_until]);
  const lending = loans.rows.map(({ name, held_until }) => ({ name, heldUntil: held_until.toISOString() }));
  await count(KEEP_LAST_WINDOWS, [recorded.floor]);
  const seats = await count(HOLD_SEATS, [recorded.floor]);
  const keys = await count(RAISE_KEYS, [recorded.floor]);
  const jobs = await count(DOUBT_JOBS);
  await client.query(`
    update job_pins set sent = true where not sent;
    delete from original;
    insert into original default values;
    commit`);
  return { seats, keys, jobs, lending, heldUntil: recorded.held_until.toISOString() };
}
