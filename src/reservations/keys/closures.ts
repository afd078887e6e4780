/**
 * Closed prefixes. Runs close a prefix to all but its owner. A withdrawal, which is made here, closes it to all.
 * So does cleaning. An access list closes it to those who are not listed. No closed prefix contains another.
 */

import Type, { type Static } from 'typebox';
import { prepared, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Nullable } from '../../http/schemas.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { wakeEveryoneUnder, wakeFirstUnder } from '../queue/wake.ts';
import { covering, pathsTo } from './names.ts';

export const Closure = Type.Object({
  prefix: Type.String(),
  kind: Type.Optional(Type.Enum(['withdrawal', 'maintenance', 'quarantine', 'cleaning', 'access'])),
  admits: Type.Enum(['nobody', 'owner'], { description: 'Who may still acquire there. `owner` includes admins' }),
  reason: Nullable(Type.String()),
  stop_jobs: Type.Boolean(),
});
export type Closure = Static<typeof Closure>;

/** The records of release 0.1.0 have no `kind`. */
export const kindOf = ({ kind, admits }: Closure): NonNullable<Closure['kind']> =>
  kind ?? (admits === 'nobody' ? 'withdrawal' : 'maintenance');

export type Closures = ReadonlyMap<string, readonly Closure[]>;

export function byPrefix(closures: readonly Closure[]): Closures {
  const grouped = new Map<string, Closure[]>();
  for (const closure of closures) grouped.set(closure.prefix, [...(grouped.get(closure.prefix) ?? []), closure]);
  return grouped;
}

/** The closure that keeps a user from acquiring the key. */
export function closureOn(closures: Closures, key: string, asOwner: boolean): Closure | undefined {
  return covering(closures, key)?.findLast(
    ({ kind, admits }) => kind !== 'cleaning' && (admits === 'nobody' || !asOwner),
  );
}

/** Unlike any other closure, this one soon ends by itself, so a run may wait for it. */
export function isCleaning(closures: Closures, key: string): boolean {
  return covering(closures, key)?.some(({ kind }) => kind === 'cleaning') ?? false;
}

export function beginCleaning(tx: Transaction, prefixes: readonly string[]): void {
  if (prefixes.length === 0) return;
  tx.send(
    "insert into closures (prefix, kind, admits) select unnest($1::id[]), 'cleaning', 'nobody' on conflict do nothing",
    [prefixes],
  );
}

export function endCleaning(tx: Transaction, wakeups: Wakeups, prefix: string): void {
  tx.send("delete from closures where prefix = $1 and kind = 'cleaning'", [prefix]);
  wakeFirstUnder(tx, wakeups, prefix);
}

export interface AccessList {
  readonly prefix: string;
  readonly userIds: readonly string[];
}

export function replaceAccessLists(tx: Transaction, lists: readonly AccessList[]): void {
  tx.send("delete from closures where kind = 'access'");
  tx.send(
    `insert into closures (prefix, kind, admits, reason, user_ids)
     select prefix, 'access', 'owner', 'it is kept for other users.', "userIds"
     from json_to_recordset($1) lists (prefix id, "userIds" id[])`,
    [JSON.stringify(lists)],
  );
}

interface Withdrawal {
  readonly space: string;
  /** Prefixes that nobody may acquire from now on. Present leases stay. */
  readonly withdraw: readonly string[];
  readonly restore: readonly string[];
  readonly reason: string;
}

/** The space must be locked. */
export function changeWithdrawals(
  tx: Transaction,
  wakeups: Wakeups,
  { space, withdraw, restore, reason }: Withdrawal,
): void {
  tx.send("delete from closures where kind = 'withdrawal' and prefix in (select unnest($1::id[]))", [restore]);
  tx.send(
    `insert into closures (prefix, kind, admits, reason) select unnest($1::id[]), 'withdrawal', 'nobody', $2
     on conflict do nothing`,
    [withdraw, reason],
  );
  wakeEveryoneUnder(tx, wakeups, space);
}

const JOB_STOP = prepared(`
  select prefix, reason from closures c where prefix = any($1) and stop_jobs
    and not exists (select from registrations r
      where r.prefix = any($1) and starts_with(c.prefix, r.prefix) and owner_id = $2)
  limit 1`);

/** The closure that stops new jobs on one of these keys. Its owner, and admins, may still submit. */
export async function findJobStop(
  sql: Sql,
  keys: readonly string[],
  { userId, admin }: { userId: string; admin: boolean },
): Promise<{ prefix: string; reason: string } | undefined> {
  if (admin) return undefined;
  return (await sql.query<{ prefix: string; reason: string }>(JOB_STOP, [pathsTo(keys), userId]))[0];
}
