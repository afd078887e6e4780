import Type, { type Static } from 'typebox';
import { invalid, type Outcome, refuse } from '../../basics/refusals.ts';
import { LOCK_CLASS, lockName } from '../../db/locks.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { prepared, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Nullable } from '../../http/schemas.ts';
import { compareNames, pathsTo, pathTo, prefixProblem } from './names.ts';

export const Space = Type.Object({
  prefix: Type.String(),
  max_ttl_seconds: Nullable(Type.Integer({ description: 'The longest life of a lease. Null: leases do not expire' })),
});
export type Space = Static<typeof Space>;

/** With `unlessDeclared`, finding this very space already there is no conflict. */
export async function declareSpace(
  tx: Transaction,
  { prefix, max_ttl_seconds = null }: { prefix: string; max_ttl_seconds?: number | null },
  { unlessDeclared = false } = {},
): Promise<Outcome<Space>> {
  const problem = prefixProblem(prefix);
  if (problem) return invalid(`prefix ${problem}`);
  lockName(tx, 'spaces');
  const [other] = await tx.query<Space>(
    'select prefix, max_ttl_seconds from spaces where prefix = any($1) or starts_with(prefix, $2)',
    [pathTo(prefix), prefix],
  );
  if (!other) {
    return queryOne(tx, 'insert into spaces values ($1, $2) returning prefix, max_ttl_seconds', [
      prefix,
      max_ttl_seconds,
    ]);
  }
  if (unlessDeclared && other.prefix === prefix && other.max_ttl_seconds === max_ttl_seconds) return other;
  const limit = other.max_ttl_seconds === null ? 'no time limit' : `a time limit of ${other.max_ttl_seconds} s`;
  return refuse('space_conflict', {
    detail: `The space ${other.prefix} is already declared, with ${limit}.`,
    fix: 'Choose a prefix that neither contains a space nor lies inside one. See: leasehold space list',
  });
}

export function listSpaces(sql: Sql, page: PageRequest): Promise<Page<Space>> {
  const select = 'select prefix, max_ttl_seconds from spaces';
  return readPage<Space>(sql, { select, orderBy: 'prefix', ascending: true }, page);
}

export type Spaces = ReadonlyMap<string, Space>;

const FIND = prepared('select prefix, max_ttl_seconds from spaces where prefix = any($1) order by prefix');

/** The spaces in which these keys and prefixes lie. A space never changes, so this needs no lock. */
export async function findSpaces(sql: Sql, names: readonly string[]): Promise<Spaces> {
  return new Map((await sql.query<Space>(FIND, [pathsTo(names)])).map((space) => [space.prefix, space]));
}

const locking = (lock: string) =>
  prepared(`select ${lock}(${LOCK_CLASS.named}, hashtext('space ' || prefix)) from unnest($1::text[]) prefix`);
const LOCK = locking('pg_advisory_xact_lock');
const SHARE = locking('pg_advisory_xact_lock_shared');

/** Changes within one space take turns. Whatever is issued after this waits for the locks, in the same round trip. */
export function lockSpaces(tx: Transaction, prefixes: Iterable<string>, { shared = false } = {}): void {
  tx.send(shared ? SHARE : LOCK, [[...prefixes].sort(compareNames)]);
}
