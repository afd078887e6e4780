/**
 * One transaction for any number of pool acquires. It only picks the seat: the lease machine decides on it, as on any.
 *
 * A grant makes the member the seat's user. From then on it is an ordinary seat, and its heartbeats know nothing of pools.
 */

import { randomUUID } from 'node:crypto';
import type { BindingFacts, SeatEvent } from '../../../machines/lease/events.ts';
import { type Lease, newLease } from '../../../machines/lease/lease.ts';
import { type Decision, decide } from '../../../machines/lease/machine.ts';
import { isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { LOCKED } from '../../db/batcher.ts';
import type { Clock } from '../../db/continuity.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Access, Caller } from '../../http/caller.ts';
import { overloaded } from '../../http/envelope.ts';
import { checkAccess, readCallers } from '../../identity/callers.ts';
import { lockFreeLeases, saveLeases } from '../../leases/rows.ts';
import type { Settings } from '../../settings/settings.ts';
import { conflict, type LeaseAnswer, leaseAnswer } from '../seats/answers.ts';
import { tombstoneOf } from '../seats/grants.ts';
import type { RefusalLog } from '../seats/refusal-log.ts';
import type { PoolAcquire } from '../seats/requests.ts';
import { deadlineFor, hasEnded, isActive, LAPSED, type Right, readRights } from '../seats/rights.ts';
import { refuseLaterBuild } from '../seats/updates.ts';
import {
  lockFreePools,
  lockFreeSeats,
  type Membership,
  type PoolGrant,
  readFirstFreeAt,
  readMemberships,
  savePoolGrants,
} from './rows.ts';

export interface PoolRequest {
  readonly tokenHash: string;
  readonly access: Access;
  readonly body: PoolAcquire;
  readonly deviceHash: string;
  readonly instanceHash: string;
  readonly signal: AbortSignal | undefined;
}

type Result = Outcome<LeaseAnswer> | typeof LOCKED;
/** A request from a member of a pool that this batch has locked. */
type Admitted = PoolRequest & Membership & Pick<Caller, 'userId' | 'signInId'> & { readonly poolId: string };

const NO_DEVICE_LIMIT: BindingFacts = { bound: true, full: false, previousBound: false, leastRecentlyUsed: null };

const isAdmitted = (entry: Admitted | Result): entry is Admitted => entry !== LOCKED && 'poolId' in entry;

async function admitAll(
  tx: Transaction,
  settings: Settings,
  requests: PoolRequest[],
): Promise<(Admitted | Refusal | typeof LOCKED)[]> {
  const [locked, callers] = await Promise.all([
    lockFreePools(
      tx,
      requests.map(({ body }) => body.pool_id),
    ),
    readCallers(tx, settings, requests),
  ]);
  const memberships = await readMemberships(
    tx,
    requests.map(({ body, tokenHash, instanceHash }) => ({
      poolId: body.pool_id,
      userId: callers.get(tokenHash)?.userId,
      instanceHash,
    })),
  );
  return requests.map((request, index) => {
    const caller = checkAccess(callers.get(request.tokenHash), request.access);
    if (isRefusal(caller)) return caller;
    const membership = memberships[index];
    const poolId = request.body.pool_id;
    if (!membership?.applicationId || membership.applicationId !== caller.applicationId)
      return refuse('pool_not_found');
    return locked.has(poolId) && membership.userLocked
      ? { poolId, userId: caller.userId, signInId: caller.signInId, ...request, ...membership }
      : LOCKED;
  });
}

interface Seats {
  /** The database's time once they were locked. */
  readonly clock: Clock;
  readonly leases: Map<string, Lease>;
  /** Of the seats that these instances were granted before. */
  readonly rights: Map<string, Right>;
  /** By pool: as many as there are newcomers, if it has that many. */
  readonly free: Map<string, Lease[]>;
}

async function lockSeats(tx: Transaction, requests: Admitted[]): Promise<Seats> {
  const earlier = requests.flatMap(({ earlierSeat }) => earlierSeat ?? []);
  const wanted = new Map<string, number>();
  for (const { poolId, earlierSeat } of requests) if (!earlierSeat) wanted.set(poolId, (wanted.get(poolId) ?? 0) + 1);
  const [free, leases, rights, clock] = await Promise.all([
    Promise.all([...wanted].map(async ([id, count]) => [id, await lockFreeSeats(tx, id, count)] as const)),
    earlier.length > 0 ? lockFreeLeases(tx, earlier) : new Map<string, Lease>(),
    earlier.length > 0 ? readRights(tx, earlier) : new Map<string, Right>(),
    tx.readClock(),
  ]);
  return { clock, leases, rights, free: new Map(free) };
}

export async function servePoolBatch(
  tx: Transaction,
  settings: Settings,
  refusals: RefusalLog,
  requests: PoolRequest[],
): Promise<Result[]> {
  const entries = await admitAll(tx, settings, requests);
  const { clock, leases, rights, free } = await lockSeats(tx, entries.filter(isAdmitted));
  const { now, floor, heldUntil } = clock;
  const grants = new Map<string, PoolGrant>();

  function decideOn(request: Admitted, lease: Lease, isRetry: boolean): Decision<SeatEvent> {
    const { instanceHash: holder, deviceHash: origin, body } = request;
    return decide<SeatEvent>(lease, {
      type: 'seat.acquire',
      leaseId: randomUUID(),
      holder,
      origin,
      now,
      floor,
      heldUntil,
      until: deadlineFor(now, body.borrow_seconds ?? settings.lease.ttlSeconds, request.endsAt),
      tombstoned: isRetry,
      bindings: NO_DEVICE_LIMIT,
      borrowSeconds: isRetry ? 0 : (body.borrow_seconds ?? 0),
      maxBorrowSeconds: request.maxBorrowSeconds ?? 0,
    });
  }

  function answer(request: Admitted, decision: Decision<SeatEvent>): Result {
    const lease = leaseAnswer(decision, now, heldUntil, settings.lease, request.maxBorrowSeconds ?? 0);
    return isRefusal(lease) ? lease : { authorization_id: decision.lease.key, ...lease };
  }

  /** Returns the request itself if the pool has no seat for it. */
  function serve(request: Admitted): Result | Admitted {
    const { poolId, userId, signInId, instanceHash, body } = request;
    if (request.signal?.aborted) return overloaded();
    if (hasEnded(request, now)) return LAPSED;

    const justGranted = grants.get(`${instanceHash} ${poolId}`);
    const earlierSeat = justGranted?.authorizationId ?? request.earlierSeat;
    if (earlierSeat) {
      const lease = leases.get(earlierSeat);
      if (!lease) return LOCKED;
      const right = rights.get(earlierSeat);
      if ((justGranted ?? right)?.userId !== userId) return refuse('lease_stale');
      if (!justGranted && !isActive(right)) return refuse('authorization_inactive');
      return answer(request, decideOn(request, lease, true));
    }
    const uncovered = refuseLaterBuild(body.built_at, request.updatesUntil);
    if (uncovered) return uncovered;
    // In a full pool the machine decides on a made-up seat, since a refusal that waiting cannot mend must come first.
    const seat = free.get(poolId)?.[0];
    const decision = decideOn(request, seat ?? newLease(poolId), false);
    if (decision.accepted === 'granted') {
      if (!seat) return request;
      free.get(poolId)?.shift();
      leases.set(seat.key, decision.lease);
      const tombstone = tombstoneOf(seat, decision.lease, now);
      grants.set(`${instanceHash} ${poolId}`, { poolId, userId, signInId, deviceName: body.device_name, ...tombstone });
    }
    return answer(request, decision);
  }

  const results = entries.map((entry) => (isAdmitted(entry) ? serve(entry) : entry));
  saveLeases(
    tx,
    [...grants.values()].map(({ authorizationId }) => leases.get(authorizationId) as Lease),
  );
  savePoolGrants(tx, [...grants.values()]);

  const fullPools = [...new Set(results.filter(isAdmitted).map(({ poolId }) => poolId))];
  const firstFree = new Map(
    await Promise.all(fullPools.map(async (id) => [id, await readFirstFreeAt(tx, id)] as const)),
  );
  const answers = results.map((result): Result => {
    if (!isAdmitted(result)) return result;
    const first = firstFree.get(result.poolId);
    if (!first || first.at === null) return refuse('authorization_inactive');
    // A seat that is free, and yet was not found, was locked just then.
    if (first.at <= now) return LOCKED;
    return first.recovering ? conflict(now, null, first.at) : conflict(now, first.at, heldUntil);
  });
  refusals.noteAll(tx, answers, (index) => {
    const entry = entries[index];
    if (!entry || !isAdmitted(entry)) return undefined;
    const { poolId: subjectId, userId, deviceHash, body } = entry;
    return { subjectId, userId, deviceHash, deviceName: body.device_name, call: 'acquire', now };
  });
  return answers;
}
