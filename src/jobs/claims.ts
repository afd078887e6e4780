/** What a job is submitted under: keys that a run's lineage holds, or a licence seat. */

import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { prepared, type Sql } from '../db/sql.ts';
import type { Caller } from '../http/caller.ts';
import { Id, Strict } from '../http/schemas.ts';
import { hashId, Claim as SeatClaim } from '../licensing/seats/requests.ts';
import { checkOwnSeat, type Right, readRights } from '../licensing/seats/rights.ts';
import { viewerOf } from '../reservations/context/views.ts';
import { findJobStop } from '../reservations/keys/closures.ts';
import { unavailable } from '../reservations/rules/unavailable.ts';
import type { Executor } from './executors.ts';
import type { Fence, LeaseRows } from './fences.ts';

const MAX_KEYS = 100;

export const NewJob = Strict({
  executor: Type.String({ ...Id, description: 'Its name or its id' }),
  payload: Type.Optional(
    Type.Unknown({
      description: 'Numbers are IEEE 754 doubles, and one beyond ±(2⁵³ − 1) is refused: send it as a string',
    }),
  ),
  run_id: Type.Optional(Id),
  keys: Type.Optional(Type.Array(Id, { minItems: 1, maxItems: MAX_KEYS })),
  seat: Type.Optional(SeatClaim),
  deadline_seconds: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: 365 * 86_400,
      description:
        'From now. Past it the job is not sent again, and is `unknown`, or `failed` if it never reached its executor',
    }),
  ),
});

interface KeysClaim {
  readonly runId: string;
  readonly keys: readonly string[];
}
export type JobClaim = KeysClaim | { readonly seat: SeatClaim };

export interface CheckedClaim {
  readonly runId: string | null;
  readonly lineageId: string | null;
  readonly fences: Fence[];
}

export function claimOf({ run_id, keys, seat }: Static<typeof NewJob>): Outcome<JobClaim> {
  if (seat && !run_id && !keys) return { seat };
  if (!seat && run_id && keys) return { runId: run_id, keys: [...new Set(keys)] };
  return invalid('Give either run_id and keys, or seat');
}

export function keysOfClaim(claim: JobClaim): readonly string[] {
  return 'seat' in claim ? [claim.seat.authorization_id] : claim.keys;
}

interface RunRow {
  readonly id: string;
  readonly userId: string;
  readonly lineageId: string;
}

const READ_RUNS = prepared('select id, user_id as "userId", lineage_id as "lineageId" from runs where id = any($1)');
const ANY_USER = { userId: '', admin: false };

interface ClaimFacts {
  readonly rights: Map<string, Right>;
  readonly runs: Map<string, RunRow>;
  /** New jobs are stopped on some key of these claims, at least for some users. */
  readonly anyStop: boolean;
}

export async function readClaimFacts(sql: Sql, claims: readonly JobClaim[]): Promise<ClaimFacts> {
  const seats = claims.flatMap((claim) => ('seat' in claim ? keysOfClaim(claim) : []));
  const onKeys = claims.filter((claim) => 'runId' in claim);
  const [rights, runs, stop] = await Promise.all([
    seats.length > 0 ? readRights(sql, seats) : new Map<string, Right>(),
    onKeys.length > 0 ? sql.query<RunRow>(READ_RUNS, [[...new Set(onKeys.map(({ runId }) => runId))]]) : [],
    onKeys.length > 0 ? findJobStop(sql, [...new Set(onKeys.flatMap(keysOfClaim))], ANY_USER) : undefined,
  ]);
  return { rights, runs: new Map(runs.map((run) => [run.id, run])), anyStop: stop !== undefined };
}

function checkSeat(
  caller: Caller,
  seat: SeatClaim,
  executor: Executor,
  rows: LeaseRows,
  facts: ClaimFacts,
): Outcome<CheckedClaim> {
  const right = checkOwnSeat(caller, facts.rights.get(seat.authorization_id));
  if (isRefusal(right)) return right;
  if (executor.application_id !== right.applicationId) {
    return invalid("executor does not serve this application's seats");
  }
  const fence = { key: right.id, token: seat.generation };
  const holder = { leaseId: seat.lease_id, holder: hashId(seat.instance_id), origin: hashId(seat.device_id) };
  if (rows.holds(fence, holder)) return { runId: null, lineageId: null, fences: [fence] };
  return refuse('fenced', { detail: 'This lease does not hold the seat now.', fix: 'Acquire the seat again.' });
}

function checkKeys(
  caller: Caller,
  claim: KeysClaim,
  { prefix }: Executor,
  rows: LeaseRows,
  facts: ClaimFacts,
): Outcome<CheckedClaim> {
  const run = facts.runs.get(claim.runId);
  if (run?.userId !== caller.userId) return refuse('run_not_found');
  const fences: Fence[] = [];
  for (const key of claim.keys) {
    if (prefix === null || !key.startsWith(prefix)) {
      return invalid(`executor serves ${prefix ?? 'licence seats'} alone, and not ${key}`);
    }
    const fence = { key, token: rows.get(key)?.generation ?? 0 };
    if (!rows.holds(fence, { holder: run.lineageId })) {
      return refuse('fenced', {
        detail: `This run's lineage does not hold ${key} now.`,
        fix: 'Acquire the key again.',
      });
    }
    fences.push(fence);
  }
  return { runId: claim.runId, lineageId: run.lineageId, fences };
}

export function checkClaim(
  caller: Caller,
  claim: JobClaim,
  executor: Executor,
  rows: LeaseRows,
  facts: ClaimFacts,
): Outcome<CheckedClaim> {
  return 'seat' in claim
    ? checkSeat(caller, claim.seat, executor, rows, facts)
    : checkKeys(caller, claim, executor, rows, facts);
}

/** Owners and admins are exempt from a stop, so where a batch has one, each claim is checked by itself. */
export async function checkStop(sql: Sql, caller: Caller, claim: JobClaim): Promise<Refusal | undefined> {
  const stop = 'keys' in claim ? await findJobStop(sql, claim.keys, viewerOf(caller)) : undefined;
  return stop && unavailable('closed', stop.prefix, stop.reason);
}
