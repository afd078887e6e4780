/** The durable queue. A waiter that is past `lapses_at` no longer counts, whether or not its row has gone yet. */

import { hash } from 'node:crypto';
import { prepared, queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import type { Actor } from '../context/context.ts';
import { under } from '../keys/names.ts';
import { firstInLine, wantedKeys } from './order.ts';

const LAPSE_WITHOUT_POLL_MS = 30_000;

const JOIN = prepared(`
  insert into waiters (run_id, lineage_id, user_id, admin, gives_up_at, lapses_at)
  select $1, $2, $3, $4, now + $5, now + least($5, ${LAPSE_WITHOUT_POLL_MS}) from served_ms() now returning ticket`);

const STAY = prepared(`
  update waiters set lapses_at = least(gives_up_at, now + ${LAPSE_WITHOUT_POLL_MS}), admin = $2 from served_ms() now
  where run_id = $1 and lapses_at > now returning ticket, stalled, gives_up_at - now as "remainingMs"`);

/** The first or the last key that the waiter `w` wants. */
const outermostKey = (direction: 'asc' | 'desc'): string => `(
  select key from wants where ticket = any(array[w.ticket]) order by ticket ${direction}, key ${direction} limit 1)`;

/**
 * For the waiter `w`: one more than the earlier waiters that want any of its keys.
 *
 * Waiters that want the same keys share a `wants_hash`, so only the first of each such group is compared with `w`. Its
 * keys are looked up among `w`'s only if they lie between the first and the last of those.
 */
export const POSITION = `(
  select 1 + coalesce(sum(alike), 0)::integer
  from (
    select min(ticket) as ticket, count(*) as alike from waiters
    where ticket < w.ticket and lapses_at > (select served_ms()) group by wants_hash) earlier,
  lateral (
    select from (select key from wants where ticket = any(array[earlier.ticket]) order by ticket, key offset 0) theirs
    where case when key between ${outermostKey('asc')} and ${outermostKey('desc')}
      then (select true from wants where ticket = w.ticket and key = theirs.key) end
    limit 1) shared)`;

const FIRST_IN_LINE = prepared(
  `select distinct run_id from unnest($1::id[]) freed (key), ${firstInLine('freed.key')} first`,
);

const FIRST_UNDER = prepared(`
  select distinct run_id from (select $1::id as lo, $2::id as hi) range, ${wantedKeys('lo', 'hi')} wanted, ${firstInLine('wanted.key')} first`);

/** The keys that a waiter queues for. */
export interface Wants {
  readonly needed: readonly string[];
  /** Those among which it chooses. */
  readonly optional: readonly string[];
}

type Waiters = readonly { run_id: string }[];

/** A query for the waiters is not awaited, so it shares the commit's round trip. If it fails, so does the commit. */
function wake(tx: Transaction, wakeups: Wakeups, waiters: Waiters | Promise<Waiters>): void {
  const found = Promise.resolve(waiters).catch(() => []);
  tx.afterCommit(async () => {
    for (const { run_id } of await found) wakeups.publish(run_id);
  });
}

/** Only the first waiter for each key is woken. It wakes the next when it leaves, so a long queue is not woken all at once. */
export function wakeFirstInLine(tx: Transaction, wakeups: Wakeups, keys: readonly string[]): void {
  if (keys.length > 0) wake(tx, wakeups, tx.query(FIRST_IN_LINE, [keys]));
}

export function wakeFirstUnder(tx: Transaction, wakeups: Wakeups, prefix: string): void {
  const { from, to } = under(prefix);
  wake(tx, wakeups, tx.query(FIRST_UNDER, [from, to]));
}

/** The closure that stalled a waiter may be gone, so it counts in the queue again until its next check. */
export function wakeEveryoneUnder(tx: Transaction, wakeups: Wakeups, prefix: string): void {
  const { from, to } = under(prefix);
  const waiters = 'waiters where ticket in (select ticket from wants where key >= $1 and key < $2)';
  tx.send(
    `update waiters set stalled = false
     where ticket = any(array(select ticket from ${waiters} and stalled order by ticket for update))`,
    [from, to],
  );
  wake(tx, wakeups, tx.query(`select run_id from ${waiters}`, [from, to]));
}

function addWants(tx: Transaction, ticket: number, { needed, optional }: Wants): void {
  const add = 'insert into wants (key, ticket, optional) select unnest($1::id[]), $2, $3 on conflict do nothing';
  tx.send(add, [needed, ticket, false]);
  if (optional.length > 0) tx.send(add, [optional, ticket, true]);
  const all = [...needed, ...optional].sort().join('\n');
  tx.send('update waiters set wants_hash = $2 where ticket = $1', [ticket, hash('sha256', all)]);
}

export async function joinQueue(
  tx: Transaction,
  { runId, lineageId, userId, admin }: Actor,
  wants: Wants,
  waitSeconds: number,
): Promise<void> {
  const { ticket } = await queryOne<{ ticket: number }>(tx, JOIN, [
    runId,
    lineageId,
    userId,
    admin,
    waitSeconds * 1000,
  ]);
  addWants(tx, ticket, wants);
}

async function dropWants(tx: Transaction, wakeups: Wakeups, tickets: readonly number[]): Promise<void> {
  const dropped = await queryColumn(tx, 'delete from wants where ticket = any($1) returning key', [tickets]);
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

interface WaiterState {
  readonly ticket: number;
  readonly stalled: boolean;
  readonly remainingMs: number;
}

/** Counts as a poll, and locks the waiter. Gives nothing for a run that has lapsed or left. */
export async function stayInQueue(sql: Sql, runId: string, admin: boolean): Promise<WaiterState | undefined> {
  return (await sql.query<WaiterState>(STAY, [runId, admin]))[0];
}

type Waiter = { ticket: number; run_id: string };

async function remove(tx: Transaction, wakeups: Wakeups, waiters: readonly Waiter[]): Promise<void> {
  if (waiters.length === 0) return;
  const tickets = waiters.map(({ ticket }) => ticket);
  await dropWants(tx, wakeups, tickets);
  tx.send('delete from waiters where ticket = any($1)', [tickets]);
  wake(tx, wakeups, waiters);
}

export async function leaveQueue(tx: Transaction, wakeups: Wakeups, runId: string): Promise<void> {
  await remove(tx, wakeups, await tx.query('select ticket, run_id from waiters where run_id = $1 for update', [runId]));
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
     from due where id = run_id returning ticket, run_id`,
    [runId],
  );
  await remove(tx, wakeups, lapsed);
}

const READ_POSITION = prepared(`select ${POSITION} as position from waiters w where run_id = $1`);

export async function readPosition(sql: Sql, runId: string): Promise<number | undefined> {
  return (await sql.query<{ position: number }>(READ_POSITION, [runId]))[0]?.position;
}
