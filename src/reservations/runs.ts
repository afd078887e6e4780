/** The records of runs. */

import Type, { type Static } from 'typebox';
import { type Outcome, refuse } from '../basics/refusals.ts';
import { rfc3339 } from '../basics/time.ts';
import { prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import { LeaseContext } from './context/context.ts';
import type { Entry } from './rules/changes.ts';
import { Request, type Terms } from './rules/requests.ts';

const Fields = Type.Record(Type.String(), Type.Unknown());

/** What made a run's requests, if its user did not give them. With the context it is all that they depend on. */
export const Action = Type.Object({ name: Type.String(), parameters: Fields, inputs: Fields });
export type Action = Static<typeof Action>;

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
  detail: Nullable(
    Type.String({ description: 'Why it lapsed or was cancelled, or which closed bed keeps it waiting' }),
  ),
  created_at: Time,
  wait_seconds: Nullable(Type.Integer()),
  action: Nullable(Action),
  requests: Type.Unsafe<readonly Request[]>(Type.Array(Request)),
  leases: Type.Array(Effect, {
    description: 'What was done. `lease_context` is what it was decided on, as its user could see it then',
  }),
  lease_context: LeaseContext,
});
export type Run = Static<typeof Run>;

export interface StoredRun extends Run {
  readonly userId: string;
  readonly spaces: string[];
  readonly terms: Terms;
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
    effects as leases, context as lease_context, user_id as "userId", spaces, terms
  from runs`;
const READ = prepared(`${SELECT} where id = $1`);

/** The earliest runs after this one that were made by an action. */
export function readActionRuns(sql: Sql, after: string, limit: number): Promise<(Run & { action: Action })[]> {
  return sql.query(`${SELECT} where action is not null and id > $1 order by id limit $2`, [after, limit]);
}

export function readRuns(sql: Sql, runIds: readonly string[]): Promise<StoredRun[]> {
  return sql.query(`${SELECT} where id = any($1)`, [runIds]);
}

/** It does not check whose run it is. */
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
  sql: Sql,
  { userId }: Pick<Caller, 'userId'>,
  runId: string,
  { anyUser = false } = {},
): Promise<Outcome<RunHead>> {
  const [run] = await sql.query<RunHead>(FIND, [runId]);
  return run && (anyUser || run.userId === userId) ? run : refuse('run_not_found');
}

const INSERT = prepared(`
  insert into runs (id, status, detail, action, requests, effects, context, lineage_id, user_id, predecessor, label,
    wait_seconds, spaces, created_at, terms)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`);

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

export function insertRun(tx: Transaction, run: StoredRun): void {
  tx.send(INSERT, [
    ...outcomeColumns(run),
    run.lineage_id,
    run.userId,
    run.predecessor,
    run.label,
    run.wait_seconds,
    run.spaces,
    run.created_at,
    JSON.stringify(run.terms),
  ]);
}

export function updateRun(tx: Transaction, run: Run): void {
  tx.send(UPDATE, outcomeColumns(run));
}
