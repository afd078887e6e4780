/**
 * One transaction for any number of seat requests: load, decide, write.
 *
 * Each request is decided as if it were alone, in arrival order, and sees what those before it did.
 */

import { randomUUID } from 'node:crypto';
import type { SeatEvent } from '../../../machines/lease/events.ts';
import type { Lease } from '../../../machines/lease/lease.ts';
import { decide } from '../../../machines/lease/machine.ts';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { LOCKED } from '../../db/batcher.ts';
import type { Clock } from '../../db/continuity.ts';
import type { Transaction } from '../../db/transaction.ts';
import { overloaded } from '../../http/envelope.ts';
import { checkAccess, readCallers } from '../../identity/callers.ts';
import { lockFreeLeases, saveLeases } from '../../leases/rows.ts';
import type { Services } from '../../runtime/services.ts';
import { announce } from '../../webhooks/announce.ts';
import { claimsOfMembers, type ForeignClaim } from '../pools/foreign-claims.ts';
import { recordTransfer } from '../timeline/events.ts';
import { type SeatAnswer, seatAnswer } from './answers.ts';
import { longestSeconds, type RenewedLoan, readBorrowLimits, recordRenewals, windowSeconds } from './borrowing.ts';
import { type GrantFacts, readGrantFacts, refuseByTerms, type SeatGrant, saveGrants, tombstoneOf } from './grants.ts';
import type { RefusalLog } from './refusal-log.ts';
import type { SeatRequest } from './requests.ts';
import { checkOwnSeat, checkUsableSeat, deadlineFor, type Right, readRights, refusePoolSeat } from './rights.ts';

/**
 * A grant leaves the window open for the rest of its batch, because nobody knows its `lease_id` yet and time stands
 * still. So a batch makes at most one grant on a seat, and these two facts are all that a later request can miss.
 */
function afterGrant(
  facts: GrantFacts,
  { deviceHash, instanceHash }: SeatRequest,
  grant: SeatGrant | undefined,
): GrantFacts {
  if (!grant) return facts;
  return {
    ...facts,
    bound: facts.bound || grant.deviceHash === deviceHash,
    tombstoned: facts.tombstoned || grant.instanceHash === instanceHash,
  };
}

function eventFor(
  request: SeatRequest,
  right: Right,
  { floor, heldUntil }: Clock,
  seconds: number,
  maxBorrowSeconds: number,
  readFacts: () => GrantFacts,
): SeatEvent {
  const { now } = right;
  const { deviceHash: origin, instanceHash: holder } = request;
  const until = deadlineFor(now, seconds, right.endsAt);
  if (request.kind === 'transfer') return { type: 'seat.transfer', target: origin, bound: readFacts().bound };
  if (request.kind === 'acquire') {
    const { tombstoned, bound, boundDevices, previousBound, leastRecentlyUsed } = readFacts();
    const bindings = { bound, full: (boundDevices ?? 0) >= right.maxDevices, previousBound, leastRecentlyUsed };
    return {
      type: 'seat.acquire',
      leaseId: randomUUID(),
      holder,
      origin,
      now,
      until,
      floor,
      heldUntil,
      tombstoned,
      bindings,
      borrowSeconds: request.body.borrow_seconds ?? 0,
      maxBorrowSeconds,
    };
  }
  const { lease_id: leaseId, generation } = request.body;
  return { type: `seat.${request.kind}`, leaseId, generation, holder, origin, now, until };
}

export async function serveSeatBatch(
  tx: Transaction,
  { settings, wakeups }: Services,
  refusals: RefusalLog,
  requests: SeatRequest[],
): Promise<(Outcome<SeatAnswer> | typeof LOCKED)[]> {
  const keys = requests.map(({ body }) => body.authorization_id);
  const [leases, callers, rights, facts, borrowLimits, clock] = await Promise.all([
    lockFreeLeases(tx, keys),
    readCallers(tx, settings, requests),
    readRights(tx, keys, longestSeconds(requests)),
    readGrantFacts(tx, requests),
    readBorrowLimits(tx, requests),
    tx.readClock(),
  ]);
  const changed = new Map<string, Lease>();
  const grants = new Map<string, SeatGrant>();
  const renewedLoans = new Map<string, RenewedLoan>();
  const foreignClaims: ForeignClaim[] = [];

  const results = requests.map((request, index) => {
    if (request.kind === 'acquire' && request.signal?.aborted) return overloaded();
    const key = request.body.authorization_id;
    const caller = checkAccess(callers.get(request.tokenHash), request.access);
    if (isRefusal(caller)) return caller;
    const found = rights.get(key);
    if (found?.poolId && found.applicationId === caller.applicationId) {
      const isClaim = request.kind !== 'acquire' && request.kind !== 'transfer';
      const isOwn = found.userId === caller.userId;
      if (isOwn && !isClaim) return refusePoolSeat();
      if (!isOwn && isClaim) foreignClaims.push({ index, poolId: found.poolId, userId: caller.userId });
    }
    // A seat that was removed from its pool may come back, so its holder can still release it.
    const check = request.kind === 'release' && found?.poolId ? checkOwnSeat : checkUsableSeat;
    const right = check(caller, found);
    if (isRefusal(right)) return right;
    const lease = changed.get(key) ?? leases.get(key);
    if (!lease) return LOCKED;

    const readFacts = (): GrantFacts => afterGrant(facts.get(request) as GrantFacts, request, grants.get(key));
    const beyondTerms = facts.has(request) && refuseByTerms(request, readFacts());
    if (beyondTerms) return beyondTerms;
    const borrowLimit = borrowLimits?.get(key) ?? 0;
    const seconds = windowSeconds(request, settings.lease.ttlSeconds, borrowLimit);
    const decision = decide(lease, eventFor(request, right, clock, seconds, borrowLimit, readFacts));
    if (decision.lease !== lease) changed.set(key, decision.lease);
    if (decision.accepted === 'renewed' && seconds > settings.lease.ttlSeconds) {
      renewedLoans.set(key, { key, generation: lease.generation, seconds });
    }
    if (decision.accepted === 'granted' && request.kind === 'acquire') {
      const binding = {
        signInId: caller.signInId,
        deviceId: request.body.device_id,
        deviceName: request.body.device_name,
        bindingUpToDate: readFacts().upToDate,
        displaced: decision.displaced,
        previousDevice: lease.origin,
      };
      grants.set(key, Object.assign(tombstoneOf(lease, decision.lease, right.now), binding));
    }
    if (request.kind === 'transfer' && decision.lease.transferTarget !== lease.transferTarget) {
      recordTransfer(tx, decision.lease, right.now);
      announce(tx, 'seat.transferred', [key]);
    }
    if (decision.accepted === 'released' || decision.accepted === 'transfer_pending') {
      const { poolId } = right;
      tx.afterCommit(() => wakeups.publish(key));
      if (poolId) tx.afterCommit(() => wakeups.publish(poolId));
    }
    return seatAnswer(request.kind, decision, right.now, clock.heldUntil, settings.lease, borrowLimit);
  });

  saveLeases(tx, [...changed.values()], leases);
  saveGrants(tx, [...grants.values()]);
  recordRenewals(tx, [...renewedLoans.values()]);
  if (foreignClaims.length > 0) {
    for (const index of await claimsOfMembers(tx, foreignClaims)) results[index] = refuse('lease_stale');
  }
  refusals.noteAll(tx, results, (index) => {
    const { kind: call, tokenHash, deviceHash, body } = requests[index] as SeatRequest;
    const [subjectId, userId] = [body.authorization_id, callers.get(tokenHash)?.userId];
    if (call === 'watch' || call === 'release' || !userId || rights.get(subjectId)?.userId !== userId) return undefined;
    const deviceName = call === 'acquire' && 'device_name' in body ? body.device_name : undefined;
    return { subjectId, userId, deviceHash, deviceName, call, now: clock.now };
  });
  return results;
}
