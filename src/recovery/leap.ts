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

export interface Recovery {
  readonly seats: number;
  readonly keys: number;
  readonly heldUntil: string;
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

// Each seat becomes a revoked lease that nobody holds, so nobody can renew it, release it or pass the fence with it.
const HOLD_SEATS = `
  update leases set generation = floor, lease_id = null, holder = null, released = false, revoked = true,
    state = case when transfer_target is null then 'revoked' else 'transferPending' end,
    expires_at = greatest(expires_at, hold_end(key, recoveries))
  from recoveries where floor = $1 and key not like '%/%'`;

// A key keeps its holder, who never sees the token and so carries on under the new one.
const RAISE_KEYS = `update leases set generation = $1 where key like '%/%'`;

// A queued job may have been sent since, so it cannot end as one that never was. Workers drop the tickets left behind.
const DOUBT_JOBS = `
  update jobs set status = case status when 'queued' then 'unknown' else status end, in_doubt = true, awaited = false,
    ticket = null, note = 'The database was recovered from an earlier state, and later news of this job may be lost.'
  where ended_at is null`;

/** All or nothing. No Leasehold process may be connected. */
export async function leap(client: pg.Client, longestTtlSeconds: number): Promise<Recovery> {
  const count = async (text: string, values?: unknown[]): Promise<number> =>
    (await client.query(text, values)).rowCount ?? 0;

  await client.query('begin; set local synchronous_commit = on; set local statement_timeout = 0');
  const [recorded] = (await client.query<{ floor: string; held_until: Date }>(RECORD, [longestTtlSeconds])).rows;
  if (!recorded) {
    throw new Error(
      "The database's clock is earlier than its last recovery. Set the clock, then run: leasehold recover",
    );
  }
  const seats = await count(HOLD_SEATS, [recorded.floor]);
  const keys = await count(RAISE_KEYS, [recorded.floor]);
  const jobs = await count(DOUBT_JOBS);
  await client.query(`
    update job_pins set sent = true where not sent;
    delete from original;
    insert into original default values;
    commit`);
  return { seats, keys, jobs, heldUntil: recorded.held_until.toISOString() };
}
