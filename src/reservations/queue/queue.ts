/** The durable queue. A waiter that is past `lapses_at` no longer counts, whether or not its row has gone yet. */

import { hash } from 'node:crypto';
import { columns, prepared, queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import type { Actor } from '../context/context.ts';
import { nextForFreeKey, placeOf } from './order.ts';
import { AGED_AFTER } from './priority.ts';
import { type DueWaiter, wake, wakeFirstInLine } from './wake.ts';

const LAPSE_WITHOUT_POLL_MS = 30_000;

const JOIN = prepared(`
  insert into waiters
    (ticket, place, run_id, lineage_id, user_id, admin, priority, detached, recheck, aged_at, gives_up_at, lapses_at)
  overriding system value
  select ticket, ${placeOf('ticket', '$5::integer')}, $1, $2, $3, $4, $5, $6, $7, leasehold_now() + ${AGED_AFTER}, now + $8,
    now + case when $6 then $8 else least($8, ${LAPSE_WITHOUT_POLL_MS}) end
  from served_ms() now, nextval(pg_get_serial_sequence('waiters', 'ticket')) ticket
  returning ticket`);

const ADD_WANTS = prepared(`
  with waiter as (update waiters set wants_hash = $4 where ticket = $1 returning ticket, place)
  insert into wants (key, ticket, place, optional)
  select key, ticket, place, number > $3 from waiter, unnest($2::id[]) with ordinality given (key, number)`);

const POLLED = `lapses_at = greatest(lapses_at, least(gives_up_at, now + ${LAPSE_WITHOUT_POLL_MS}))`;

const BEGIN_CHECK = prepared(`
  update waiters set ${POLLED}, admin = $2, recheck = false from served_ms() now
  where run_id = $1 and lapses_at > now
  returning ticket, priority, stalled, case when overtaken then aged_at end as "overtakenSince",
    gives_up_at - now as "remainingMs"`);

// It waits for no lock. A waiter that is locked is left out, and so gets a full check.
const KEEP_ALIVE = prepared(`
  update waiters w set ${POLLED} from served_ms() now, unnest($1::id[], $2::id[], $3::boolean[]) given (run, user_id, admin)
  where w.ctid = (
    select ctid from waiters where run_id = given.run and user_id = given.user_id and admin = given.admin and lapses_at > now
    for no key update skip locked)
  returning run_id as "runId", w.user_id as "userId", gives_up_at - now as "remainingMs", recheck or exists (
    select from (select key from wants where ticket = any(array[w.ticket]) order by ticket, key offset 0) own,
      ${nextForFreeKey('own.key')} next
    where next.ticket = w.ticket) as due`);

const LOCK_WAITER = prepared('select ticket, run_id, false as detached from waiters where run_id = $1 for update');
const DROP_WANTS = prepared('delete from wants where ticket = any($1) returning key');
const DROP_WAITERS = prepared('delete from waiters where ticket = any($1)');

/** The keys that a waiter queues for. */
export interface Wants {
  readonly needed: readonly string[];
  /** Those among which it chooses. */
  readonly optional: readonly string[];
}

function addWants(tx: Transaction, ticket: number, { needed, optional }: Wants): void {
  const keys = [...new Set([...needed, ...optional])];
  tx.send(ADD_WANTS, [ticket, keys, new Set(needed).size, hash('sha256', keys.toSorted().join('\n'))]);
}

export async function joinQueue(tx: Transaction, actor: Actor, wants: Wants, waitSeconds: number): Promise<void> {
  const { runId, lineageId, userId, admin, priority = 0, terms } = actor;
  // The options came from an inventory that was read before the space's lock, and may have changed since.
  const recheck = wants.optional.length > 0;
  const values = [runId, lineageId, userId, admin, priority, terms?.detached ?? false, recheck, waitSeconds * 1000];
  addWants(tx, (await queryOne<{ ticket: number }>(tx, JOIN, values)).ticket, wants);
}

async function dropWants(tx: Transaction, wakeups: Wakeups, tickets: readonly number[]): Promise<void> {
  const dropped = await queryColumn(tx, DROP_WANTS, [tickets]);
  wakeFirstInLine(tx, wakeups, [...new Set(dropped)]);
}

export async function replaceWants(tx: Transaction, wakeups: Wakeups, ticket: number, wants: Wants): Promise<void> {
  await dropWants(tx, wakeups, [ticket]);
  addWants(tx, ticket, wants);
}

/** A waiter that a closure keeps from being granted keeps its ticket, but holds up nobody on any of its keys. */
export function markStalled(
  tx: Transaction,
  wakeups: Wakeups,
  ticket: number,
  stalled: boolean,
  keys: readonly string[],
): void {
  tx.send('update waiters set stalled = $2 where ticket = $1', [ticket, stalled]);
  if (stalled) wakeFirstInLine(tx, wakeups, keys);
}

export interface WaiterState {
  readonly ticket: number;
  readonly priority: number;
  readonly stalled: boolean;
  /** When it became aged, if it has been overtaken since. */
  readonly overtakenSince: string | null;
  readonly remainingMs: number;
}

/** Counts as a poll, and locks the waiter. Gives nothing for a run that has lapsed or left. */
export async function beginCheck(sql: Sql, runId: string, admin: boolean): Promise<WaiterState | undefined> {
  return (await sql.query<WaiterState>(BEGIN_CHECK, [runId, admin]))[0];
}

export function postponeCheck(tx: Transaction, ticket: number): void {
  tx.send('update waiters set recheck = true where ticket = $1', [ticket]);
}

export interface LiveWaiter {
  readonly runId: string;
  readonly userId: string;
  readonly remainingMs: number;
  /** False if a check could change nothing. */
  readonly due: boolean;
}

/** Counts as a poll of each, and takes no space's lock. */
export function keepWaitersAlive(
  sql: Sql,
  polls: readonly Pick<Actor, 'runId' | 'userId' | 'admin'>[],
): Promise<LiveWaiter[]> {
  return sql.query(KEEP_ALIVE, columns(polls, ['runId', 'userId', 'admin']));
}

type Waiter = DueWaiter & { ticket: number };

async function remove(tx: Transaction, wakeups: Wakeups, waiters: readonly Waiter[]): Promise<void> {
  if (waiters.length === 0) return;
  const tickets = waiters.map(({ ticket }) => ticket);
  await dropWants(tx, wakeups, tickets);
  tx.send(DROP_WAITERS, [tickets]);
  wake(tx, wakeups, waiters);
}

export async function leaveQueue(tx: Transaction, wakeups: Wakeups, runId: string): Promise<void> {
  await remove(tx, wakeups, await tx.query(LOCK_WAITER, [runId]));
}

/** Records the lapse of one run if it is due, or else of a batch of those that are. */
export async function lapseWaiters(tx: Transaction, wakeups: Wakeups, runId?: string): Promise<void> {
  const lapsed = await tx.query<Waiter>(
    `with due as (
       select ticket, run_id, lapses_at >= gives_up_at as timed_out from waiters
       where ($1::id is null or run_id = $1) and lapses_at <= (select served_ms())
       limit 100 for update ${runId ? '' : 'skip locked'})
     update runs set status = 'lapsed', detail = case when timed_out then 'Its wait_seconds ran out.'
       else 'It was not polled for ${LAPSE_WITHOUT_POLL_MS / 1000} s.' end
     from due where id = run_id returning ticket, run_id, false as detached`,
    [runId],
  );
  await remove(tx, wakeups, lapsed);
}
