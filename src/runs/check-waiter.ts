/** The full check of a waiting run: under its spaces' locks it is decided again, as a new run is. */

import { isDeepStrictEqual } from 'node:util';
import { isRefusal, type Outcome, type Refusal } from '../basics/refusals.ts';
import { type BedCall, latestCall } from '../beds/actions/actions.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { type Actor, type LeaseContext, readContext } from '../reservations/context/context.ts';
import { viewerOf } from '../reservations/context/views.ts';
import { findSpaces } from '../reservations/keys/spaces.ts';
import { promote } from '../reservations/queue/priority.ts';
import { beginCheck, leaveQueue, markStalled, postponeCheck, replaceWants } from '../reservations/queue/queue.ts';
import { wakeFirstInLine } from '../reservations/queue/wake.ts';
import { keysOf } from '../reservations/rules/requests.ts';
import { isRetryable } from '../reservations/rules/unavailable.ts';
import { effectsOf, findOwnRun, readRun, type StoredRun, updateRun } from '../reservations/runs.ts';
import { type RunServices, readSettledRun } from './answer.ts';
import { decideRun, lockForRun } from './decide.ts';
import { saveRun } from './save.ts';

export interface Check {
  readonly run: StoredRun;
  /** While it still waits: how long it may go on. */
  readonly remainingMs?: number;
}

/** A closure that admits the owner is lifted in time, so a waiter stays in the queue. A withdrawal ends the wait. */
function mayYetBeGranted(refusal: Refusal, { closed }: LeaseContext): boolean {
  return (
    isRetryable(refusal) || (refusal.fields.reason === 'closed' && !closed.some(({ kind }) => kind === 'withdrawal'))
  );
}

/** Whether the waiter could be granted, were it not for the queue and for leases that began at `since` or later. */
async function onlyLaterHoldersBlock(
  tx: Transaction,
  actor: Actor,
  call: BedCall | null,
  keys: string[],
  since: string,
): Promise<boolean> {
  const context = await readContext(tx, actor, { keys });
  const leases = context.leases.filter((lease) => lease.since < since);
  if (!call) return leases.length === 0;
  const closed = context.closed.filter(({ kind }) => kind !== 'cleaning');
  const ideal = { ...context, leases, closed, queued: [], draining: [] };
  const requests = call.action.requests(call.input, ideal);
  const held = new Set(leases.map(({ key }) => key));
  return !isRefusal(requests) && !keysOf(requests).some((key) => held.has(key));
}

/** Nothing is granted once `gone` is aborted. */
export async function checkWaiter(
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
    beginCheck(tx, runId, isAdmin(caller)),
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
    priority: waiter.priority,
  };
  const call = run.action && (await latestCall(tx, inventories, caller.userId, run.action));
  const decision = await decideRun(tx, inventories, actor, call ?? run.requests);
  if (gone.aborted) {
    postponeCheck(tx, waiter.ticket);
    return { run };
  }

  async function end(ended: StoredRun): Promise<Check> {
    await leaveQueue(tx, wakeups, runId);
    updateRun(tx, ended);
    return { run: ended };
  }
  if (isRefusal(decision))
    return end({ ...run, status: 'cancelled', detail: decision.fields.detail ?? decision.error });
  const { context, requests, changes } = decision;
  const decided = { ...run, action: call?.record ?? null, requests, lease_context: context, detail: null };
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
  if (inventoryChanged) await replaceWants(tx, wakeups, waiter.ticket, wants);
  const stalled = !isRetryable(changes);
  const waiting = { ...(inventoryChanged ? decided : run), detail: (stalled && changes.fields.detail) || null };
  if (inventoryChanged || waiting.detail !== run.detail) updateRun(tx, waiting);
  if (stalled !== waiter.stalled) markStalled(tx, wakeups, waiter.ticket, stalled, keys);
  if (waiter.overtakenSince && (await onlyLaterHoldersBlock(tx, actor, call, keys, waiter.overtakenSince))) {
    promote(tx, waiter.ticket);
    wakeFirstInLine(tx, wakeups, keys);
  }
  return { run: waiting, remainingMs: waiter.remainingMs };
}
