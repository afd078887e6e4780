/** The records of runs. */
import Type, { type Static } from 'typebox';
import { type Outcome, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { rfc3339 } from '../basics/time.ts';
import { planOnIndexes } from '../db/index-plans.ts';
import { lockName } from '../db/locks.ts';
import { prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import { Action } from './actions.ts';
import type { Entry } from './planner/draft.ts';
import type { Request } from './requests.ts';
import { LeaseContext } from './sight.ts';

const Effect = Type.Object({
  op: Type.String(),
  key: Type.Optional(Type.String()),
  prefix: Type.Optional(Type.String()),
  until: Type.Optional(Nullable(Time)),
  previous_run: Type.Optional(Id),
});
type Effect = Static<typeof Effect>;

export const Run = Type.Object({
  run_id: Id,
  lineage_id: Id,
  predecessor: Nullable(Id),
  label: Nullable(Type.String()),
  status: Type.Enum(['done', 'waiting', 'lapsed', 'cancelled']),
  position: Type.Optional(Type.Integer({ description: 'While it waits. 1 is next' })),
  detail: Nullable(Type.String({ description: 'Why it lapsed or was cancelled' })),
  created_at: Time,
  wait_seconds: Nullable(Type.Integer()),
  action: Nullable(Action),
  requests: Type.Unsafe<readonly Request[]>(Type.Array(Type.Object({ op: Type.String() }))),
  leases: Type.Array(Effect, { description: 'What was done' }),
  lease_context: LeaseContext,
});
export type Run = Static<typeof Run>;

export interface StoredRun extends Run {
  readonly userId: string;
  readonly spaces: string[];
}

export function effectsOf(entries: readonly Entry[]): Effect[] {
  return entries.map(({ op, subject, until, previousRun }) => ({
    op,
    [subject.endsWith('/') ? 'prefix' : 'key']: subject,
    ...(until !== undefined && { until: rfc3339(until) }),
    ...(previousRun && { previous_run: previousRun }),
  }));
}

const SELECT = `
  select id as run_id, lineage_id, predecessor, label, status, detail, created_at, wait_seconds, action, requests,
    effects as leases, context as lease_context, user_id as "userId", spaces
  from runs`;
const READ = prepared(`${SELECT} where id = $1`);

/** The earliest runs after this one that were made by an action. */
export function readActionRuns(sql: Sql, after: string, limit: number): Promise<(Run & { action: Action })[]> {
  return sql.query(`${SELECT} where action is not null and id > $1 order by id limit $2`, [after, limit]);
}

/** Whoever's it is. */
export async function readRun(sql: Sql, runId: string): Promise<StoredRun> {
  const [run] = await sql.query<StoredRun>(READ, [runId]);
  if (!run) throw new Error(`The run ${runId} has no record`);
  return run;
}

export interface RunHead {
  readonly runId: string;
  readonly lineageId: string;
  readonly userId: string;
  readonly status: Run['status'];
  readonly spaces: string[];
}

const FIND = prepared(
  'select id as "runId", lineage_id as "lineageId", user_id as "userId", status, spaces from runs where id = $1',
);

/** Another user's run does not exist, unless `anyUser` is set. */
export async function findOwnRun(
  tx: Transaction,
  { userId }: Pick<Caller, 'userId'>,
  runId: string,
  { anyUser = false } = {},
): Promise<Outcome<RunHead>> {
  planOnIndexes(tx);
  const [run] = await tx.query<RunHead>(FIND, [runId]);
  return run && (anyUser || run.userId === userId) ? run : refuse('run_not_found');
}

export interface Repeatable {
  readonly idempotencyKey: string;
  readonly body: object;
}

// As jsonb, bodies that differ only in the order of their fields are the same.
const bodyHash = (parameter: string): string => `encode(sha256(convert_to(${parameter}::jsonb::text, 'UTF8')), 'hex')`;

const FIND_FIRST = prepared(
  `select id, body_hash = ${bodyHash('$3')} as same from runs where user_id = $1 and idempotency_hash = $2`,
);

/** The id of the run that this request has already made. Repeats that arrive together take turns. */
export async function findFirstAttempt(
  tx: Transaction,
  userId: string,
  { idempotencyKey, body }: Repeatable,
): Promise<Outcome<string | undefined>> {
  const keyHash = hashSecret(idempotencyKey);
  const [, [first]] = await Promise.all([
    lockName(tx, `run ${userId} ${keyHash}`),
    tx.query<{ id: string; same: boolean }>(FIND_FIRST, [userId, keyHash, JSON.stringify(body)]),
  ]);
  if (first?.same === false) {
    return refuse('idempotency_conflict', { detail: 'This Idempotency-Key was used for a run with another body.' });
  }
  return first?.id;
}

const INSERT = prepared(`
  insert into runs (id, status, detail, action, requests, effects, context, lineage_id, user_id, predecessor, label,
    wait_seconds, spaces, created_at, idempotency_hash, body_hash)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, ${bodyHash('$16')})`);

const UPDATE = prepared(
  'update runs set status = $2, detail = $3, action = $4, requests = $5, effects = $6, context = $7 where id = $1',
);

function outcomeColumns({ run_id, status, detail, action, requests, leases, lease_context }: Run): unknown[] {
  return [
    run_id,
    status,
    detail,
    ...[action, requests, leases, lease_context].map((json) => json && JSON.stringify(json)),
  ];
}

export function insertRun(tx: Transaction, run: StoredRun, repeatable: Repeatable | undefined): void {
  tx.send(INSERT, [
    ...outcomeColumns(run),
    run.lineage_id,
    run.userId,
    run.predecessor,
    run.label,
    run.wait_seconds,
    run.spaces,
    run.created_at,
    repeatable && hashSecret(repeatable.idempotencyKey),
    repeatable && JSON.stringify(repeatable.body),
  ]);
}

export function updateRun(tx: Transaction, run: Run): void {
  tx.send(UPDATE, outcomeColumns(run));
}
