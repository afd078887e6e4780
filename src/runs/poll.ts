/** The long poll. Only a waiter's own poll grants it anything, so a waiter that has died is never given a key. */

import { isDeepStrictEqual } from 'node:util';
import { isRefusal, type Outcome, type Refusal } from '../basics/refusals.ts';
import { latestCall } from '../beds/actions/actions.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import type { Call } from '../http/operation.ts';
import type { LeaseContext } from '../reservations/context/context.ts';
import { viewerOf } from '../reservations/context/views.ts';
import { findSpaces } from '../reservations/keys/spaces.ts';
import { leaveQueue, markStalled, replaceWants, stayInQueue } from '../reservations/queue/queue.ts';
import { isRetryable } from '../reservations/rules/unavailable.ts';
import { effectsOf, findOwnRun, readRun, type StoredRun, updateRun } from '../reservations/runs.ts';
import { longPoll } from '../wakeups/long-poll.ts';
import { answerWith, type RunAnswer, type RunServices, readSettledRun } from './answer.ts';
import { decideRun, lockForRun } from './decide.ts';
import { saveRun } from './save.ts';

/** In case a wake-up is lost. */
const RECHECK_MS = 3000;
/** A check locks the space for longer the more keys the run wants, so a run that wants many is checked less often. */
const PAUSE_FOR_A_KEY_MS = 2;

interface Check {
  readonly run: StoredRun;
  /** While it still waits. */
  readonly pauseMs?: number;
}

/** A closure that admits the owner is lifted in time, so a waiter stays in the queue. A withdrawal ends the wait. */
function mayYetBeGranted(refusal: Refusal, { closed }: LeaseContext): boolean {
  return (
    isRetryable(refusal) || (refusal.fields.reason === 'closed' && !closed.some(({ kind }) => kind === 'withdrawal'))
  );
}

async function checkRun(
  tx: Transaction,
  { wakeups, inventories }: RunServices,
  caller: Caller,
  runId: string,
  gone: AbortSignal,
): Promise<Outcome<Check>> {
  const head = await findOwnRun(tx, caller, runId);
  if (isRefusal(head)) return head;
  if (head.status !== 'waiting') return { run: await readRun(tx, runId) };
  lockForRun(tx, head.spaces, head.lineageId);
  const [spaces, waiter, run] = await Promise.all([
    findSpaces(tx, head.spaces),
    stayInQueue(tx, runId, isAdmin(caller)),
    readRun(tx, runId),
  ]);
  if (!waiter) return { run: await readSettledRun(tx, wakeups, runId) };

  const actor = {
    ...viewerOf(caller),
    runId,
    lineageId: head.lineageId,
    spaces,
    terms: run.terms,
    ticket: waiter.ticket,
  };
  const call = run.action && (await latestCall(tx, inventories, caller.userId, run.action));
  const decision = await decideRun(tx, inventories, actor, call ?? run.requests);
  if (gone.aborted) return { run };

  async function end(ended: StoredRun): Promise<Check> {
    await leaveQueue(tx, wakeups, runId);
    updateRun(tx, ended);
    return { run: ended };
  }
  if (isRefusal(decision))
    return end({ ...run, status: 'cancelled', detail: decision.fields.detail ?? decision.error });
  const { context, requests, changes } = decision;
  const decided = { ...run, action: call?.record ?? null, requests, lease_context: context };
  if (!isRefusal(changes)) {
    await saveRun(tx, { wakeups, inventories }, changes);
    return end({ ...decided, status: 'done', leases: effectsOf(changes.entries) });
  }
  if (!mayYetBeGranted(changes, context)) {
    // An action that can request nothing now keeps what it had requested on record.
    return end({
      ...(requests.length > 0 ? decided : run),
      status: 'cancelled',
      detail: changes.fields.detail ?? null,
    });
  }

  const wants = decision.wants();
  const keys = [...wants.needed, ...wants.optional];
  const inventoryChanged = !isDeepStrictEqual(decided.action, run.action);
  if (inventoryChanged) {
    await replaceWants(tx, wakeups, waiter.ticket, wants);
    updateRun(tx, decided);
  }
  const stalled = !isRetryable(changes);
  if (stalled !== waiter.stalled) markStalled(tx, wakeups, waiter.ticket, stalled, keys);
  const expiries = context.leases.flatMap(({ until }) => (until ? Date.parse(until) - Date.parse(context.at) : []));
  const changesInMs = Math.min(waiter.remainingMs, ...expiries) + 1;
  const pauseMs = Math.min(changesInMs, Math.max(RECHECK_MS, keys.length * PAUSE_FOR_A_KEY_MS));
  return { run: inventoryChanged ? decided : run, pauseMs };
}

/** Answers as soon as the run has stopped waiting, and otherwise after `seconds`. */
export async function pollRun(
  services: RunServices,
  call: Pick<Call, 'authenticate' | 'transact' | 'signal'>,
  runId: string,
  seconds: number,
): Promise<Outcome<RunAnswer>> {
  const signal = call.signal();
  const poller = await call.authenticate();
  if (isRefusal(poller)) return poller;
  return longPoll<Outcome<RunAnswer>>(services.wakeups, {
    // The loss of a user's rights is published under the user's id.
    topics: [runId, poller.userId],
    seconds,
    signal,
    check: (isLast) =>
      call.transact(async (tx, caller) => {
        const checked = await checkRun(tx, services, caller, runId, signal);
        if (isRefusal(checked)) return checked;
        return isLast || checked.pauseMs === undefined ? answerWith(tx, services, checked.run) : checked.pauseMs;
      }),
  });
}
