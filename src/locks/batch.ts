/**
 * One transaction for any number of lock requests: load, decide, write.
 *
 * Each request is decided as if it were alone, in arrival order. Then each lock that is free is offered to its first
 * waiter, so a release and the next grant share a commit.
 */

import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { LOCKED } from '../db/batcher.ts';
import type { Clock } from '../db/continuity.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import { overloaded } from '../http/envelope.ts';
import { checkAccess, readCallers } from '../identity/callers.ts';
import type { Services } from '../runtime/services.ts';
import { Lock } from './lock.ts';
import type { Queue } from './queue.ts';
import { type Queues, queueTopic } from './queues.ts';
import type { AcquireRequest, CallerRequest, Grant, LockAnswer, LockRequest } from './requests.ts';
import { type LockRow, lockFreeRows, lockKey, saveRows } from './rows.ts';
import { newTicket } from './servers.ts';
import type { TokenUsers } from './token-users.ts';
import { isAbandoned, Waiter } from './waiter.ts';

export interface LockServices extends Pick<Services, 'settings' | 'wakeups'> {
  readonly queues: Queues;
  readonly tokenUsers: TokenUsers;
}

interface Batch extends LockServices {
  readonly tx: Transaction;
  readonly clock: Clock;
  readonly callers: ReadonlyMap<string, Caller>;
  /** The requests and the waiters whose tokens were read. */
  readonly authenticated: readonly CallerRequest[];
}

export const observerTopic = (key: string): string => JSON.stringify(key);

function acquire({ queues, clock }: Batch, key: string, lock: Lock | undefined, request: AcquireRequest) {
  if (isAbandoned(request.call)) return overloaded();
  // A call that was cancelled is granted nothing more, and is told of a grant that it already has.
  if (request.call.hasEnded()) return lock?.acquire(request, true) ?? LOCKED;
  const outcome = lock?.acquire(request, Boolean(lock.nextServer ?? queues.find(key)?.first())) ?? LOCKED;
  if (request instanceof Waiter && (outcome === LOCKED || isRefusal(outcome))) {
    queues.join(key, request, newTicket(lock?.row.waiting ?? [], clock.now), lock?.sighting().changesInMs ?? 0);
  }
  return outcome;
}

function serve(batch: Batch, request: LockRequest, key: string, lock: Lock | undefined): LockAnswer | typeof LOCKED {
  if (request.kind === 'recheck') return lock?.sighting() ?? LOCKED;
  const caller = checkAccess(batch.callers.get(request.tokenHash), request.access);
  if (isRefusal(caller)) return caller;
  if (request.kind === 'acquire') return acquire(batch, key, lock, request);
  if (!lock) return LOCKED;
  if (request.kind === 'check') return { valid: lock.check(request.body.token) };
  return request.kind === 'observe' ? lock.observe(request) : lock.renewOrRelease(request);
}

/** Answers the waiters at the front that can be answered, and gives the ticket of the first that is left. */
function serveQueue({ tx, callers, authenticated, queues, wakeups }: Batch, lock: Lock, queue: Queue) {
  const answered = new Set<Waiter>();
  for (let first = queue.first(); first; first = queue.first(answered)) {
    const { waiter, ticket } = first;
    // A waiter may already be the holder: its retry was granted, or a commit whose answer was lost.
    if (lock.isHeld && lock.row.lease.holder !== waiter.body.holder) return ticket;
    if (!authenticated.includes(waiter)) {
      tx.afterCommit(() => wakeups.wake(queueTopic(queues.serverId, lock.row.lease.key)));
      return ticket;
    }
    const caller = checkAccess(callers.get(waiter.tokenHash), waiter.access);
    const queued = !queue.hasTurn && lock.nextServer !== undefined && lock.nextServer.ticket < ticket;
    const outcome: Outcome<Grant> = isRefusal(caller) ? caller : lock.acquire(waiter, queued);
    if (isRefusal(outcome) && !isRefusal(caller)) return ticket;
    answered.add(waiter);
    if (!isRefusal(outcome)) queue.takeTurn();
    tx.afterCommit(() => waiter.settle(outcome));
  }
  return undefined;
}

function wakeOthers({ tx, wakeups, clock }: Batch, { read, row, nextServer, isHeld }: Lock): void {
  const { key, generation, released } = row.lease;
  if (nextServer && !isHeld) tx.afterCommit(() => wakeups.publish(queueTopic(nextServer.id, key)));
  const changedHands = generation !== read.lease.generation || released !== read.lease.released;
  if (changedHands && clock.now < (row.observedUntil ?? 0)) tx.afterCommit(() => wakeups.publish(observerTopic(key)));
}

export async function serveLockBatch(
  tx: Transaction,
  services: LockServices,
  requests: LockRequest[],
): Promise<(LockAnswer | typeof LOCKED)[]> {
  const { settings, queues, tokenUsers } = services;
  const calls = requests.filter((request) => request.kind !== 'recheck');
  const userIds = await tokenUsers.read(tx, calls);
  const keys = requests.map((request) => {
    if (request.kind === 'recheck') return request.key;
    const userId = userIds.get(request.tokenHash);
    return userId && lockKey(userId, request.body.name);
  });
  const distinct = [...new Set(keys)].filter((key) => key !== undefined);
  const authenticated = [...calls, ...distinct.flatMap((key) => queues.find(key)?.first()?.waiter ?? [])];
  const [{ clock, rows }, callers] = await Promise.all([
    lockFreeRows(tx, distinct),
    readCallers(tx, settings, authenticated),
  ]);
  const batch = { tx, clock, callers, authenticated, ...services };
  const locks = new Map<string, Lock>();
  for (const [key, row] of rows) locks.set(key, new Lock(row, clock, queues.serverId));

  const results = requests.map((request, index) => {
    const key = keys[index];
    return key === undefined ? refuse('invalid_token') : serve(batch, request, key, locks.get(key));
  });

  const changed: LockRow[] = [];
  for (const [key, lock] of locks) {
    const queue = queues.find(key);
    lock.list(queue && serveQueue(batch, lock, queue));
    if (lock.row === lock.read) continue;
    changed.push(lock.row);
    wakeOthers(batch, lock);
  }
  saveRows(tx, changed, clock.now);
  return results;
}
