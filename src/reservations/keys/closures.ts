/** Closed prefixes. Runs close a prefix to all but its owner. A withdrawal, which is made here, closes it to all. */

import Type, { type Static } from 'typebox';
import { prepared, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Nullable } from '../../http/schemas.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { wakeEveryoneUnder } from '../queue/queue.ts';
import { pathsTo, pathTo } from './names.ts';
import { lockSpaces } from './spaces.ts';

export const Closure = Type.Object({
  prefix: Type.String(),
  admits: Type.Enum(['nobody', 'owner'], { description: 'Who may still acquire there. `owner` includes admins' }),
  reason: Nullable(Type.String()),
  stop_jobs: Type.Boolean(),
});
export type Closure = Static<typeof Closure>;

/** Of the closures by prefix, the one that keeps a user from acquiring the key. */
export function closureOn(closures: ReadonlyMap<string, Closure>, key: string, asOwner: boolean): Closure | undefined {
  if (closures.size === 0) return undefined;
  return pathTo(key)
    .map((prefix) => closures.get(prefix))
    .find((closure) => closure && (closure.admits === 'nobody' || !asOwner));
}

interface Withdrawal {
  readonly space: string;
  /** Prefixes that nobody may acquire from now on. Present leases stay. */
  readonly withdraw: readonly string[];
  readonly restore: readonly string[];
  readonly reason: string;
}

export function changeWithdrawals(
  tx: Transaction,
  wakeups: Wakeups,
  { space, withdraw, restore, reason }: Withdrawal,
): void {
  lockSpaces(tx, [space]);
  tx.send("delete from closures where admits = 'nobody' and prefix in (select unnest($1::id[]))", [restore]);
  tx.send("insert into closures select unnest($1::id[]), 'nobody', $2 on conflict do nothing", [withdraw, reason]);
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
