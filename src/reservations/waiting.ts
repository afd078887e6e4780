/** The long poll. Only a waiter's own poll grants it anything, so a waiter that has died is never given a key. */
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import type { Call } from '../http/operation.ts';
import type { Action } from './actions.ts';
import { answerWith, type Desk, interpreterOf, readSettledRun } from './answer.ts';
import { type Attempt, attemptRequests, attemptScript, lockForRun } from './attempt.ts';
import { pathTo } from './names.ts';
import { leaveQueue, markStalled, replaceWants, stayInQueue } from './queue.ts';
import { effectsOf, findOwnRun, type Run, readRun, type StoredRun, updateRun } from './runs.ts';
import { viewerOf } from './sight.ts';
import { findSpaces, type Spaces } from './spaces.ts';
import { storeDraft } from './store.ts';
import { isPassing } from './unavailable.ts';

export const MAX_POLL_SECONDS = 25;
/** In case a wake-up is lost. */
const LOOK_AGAIN_MS = 3000;
/** A look keeps the space locked for as long as its keys take to read, so one that reads a whole lab is made seldom. */
const PAUSE_FOR_A_KEY_MS = 2;

interface Look {
  readonly run: StoredRun;
  /** What to watch while the run still waits. */
  readonly watch?: { readonly draining: readonly string[]; readonly pauseMs: number };
}

async function attemptAgain(
  tx: Transaction,
  desk: Desk,
  caller: Caller,
  run: StoredRun,
  { spaces, ticket }: { spaces: Spaces; ticket: number },
): Promise<Outcome<Attempt & { action?: Action }>> {
  const actor = { ...viewerOf(caller), runId: run.run_id, lineageId: run.lineage_id, leaseId: randomUUID() };
  if (!run.action) return attemptRequests(tx, spaces, actor, run.requests, ticket);
  const interpreter = interpreterOf(desk, run.action);
  const inputs = await interpreter.inputs(tx);
  if (isRefusal(inputs)) return inputs;
  const action = { ...run.action, inputs };
  const script = await interpreter.script(tx, action);
  const attempt = isRefusal(script) ? script : await attemptScript(tx, spaces, actor, script, ticket);
  return isRefusal(attempt) ? attempt : { ...attempt, action };
}

/** A closure that admits the owner is lifted in time, so a waiter sits it out. A withdrawal ends the wait. */
function mayYetBeGranted({ outcome, context, wants = [] }: Attempt): boolean {
  if (!isRefusal(outcome) || isPassing(outcome)) return true;
  const withdrawn = new Set(context.closed.filter(({ admits }) => admits === 'nobody').map(({ prefix }) => prefix));
  return outcome.fields.reason === 'closed' && !wants.flatMap(pathTo).some((name) => withdrawn.has(name));
}

async function look(
  tx: Transaction,
  desk: Desk,
  caller: Caller,
  runId: string,
  gone: AbortSignal,
): Promise<Outcome<Look>> {
  const { wakeups } = desk;
  const head = await findOwnRun(tx, caller, runId);
  if (isRefusal(head)) return head;
  if (head.status !== 'waiting') return { run: await readRun(tx, runId) };
  lockForRun(tx, head.spaces, head.lineageId);
  const [spaces, place, run] = await Promise.all([
    findSpaces(tx, head.spaces),
    stayInQueue(tx, runId, viewerOf(caller).admin),
    readRun(tx, runId),
  ]);
  if (!place) return { run: await readSettledRun(tx, wakeups, runId) };

  const attempt = await attemptAgain(tx, desk, caller, run, { spaces, ticket: place.ticket });
  if (gone.aborted) return { run };
  const end = async (ended: StoredRun): Promise<Look> => {
    await leaveQueue(tx, wakeups, runId);
    updateRun(tx, ended);
    return { run: ended };
  };
  if (isRefusal(attempt)) return end({ ...run, status: 'cancelled', detail: attempt.fields.detail ?? attempt.error });

  const { outcome, context, requests, action = null, wants = [] } = attempt;
  const decided = { ...run, action, requests, lease_context: attempt.abridged ?? context };
  if (!isRefusal(outcome)) {
    storeDraft(tx, wakeups, outcome);
    return end({ ...decided, status: 'done', leases: effectsOf(outcome.entries) });
  }
  if (!mayYetBeGranted(attempt)) return end({ ...decided, status: 'cancelled', detail: outcome.fields.detail ?? null });

  const inputsChanged = !isDeepStrictEqual(action, run.action);
  if (inputsChanged) {
    await replaceWants(tx, wakeups, place.ticket, wants);
    updateRun(tx, decided);
  }
  const stalled = !isPassing(outcome);
  if (stalled !== place.stalled) markStalled(tx, wakeups, place.ticket, stalled, wants);
  const now = Date.parse(context.at);
  const changesInMs = context.leases.reduce(
    (soonest, { until }) => (until === null ? soonest : Math.min(soonest, Date.parse(until) - now)),
    place.remainingMs,
  );
  const pauseMs = Math.min(changesInMs + 1, Math.max(LOOK_AGAIN_MS, wants.length * PAUSE_FOR_A_KEY_MS));
  return {
    run: inputsChanged ? decided : run,
    watch: { draining: context.draining.map(({ key }) => key), pauseMs },
  };
}

/** Answers as soon as the run has stopped waiting, and otherwise after `seconds`. */
export async function pollRun(
  desk: Desk,
  call: Pick<Call, 'authenticate' | 'transact' | 'signal'>,
  runId: string,
  seconds: number,
): Promise<Outcome<Run>> {
  const endsAt = performance.now() + seconds * 1000;
  const signal = call.signal();
  const poller = await call.authenticate();
  if (isRefusal(poller)) return poller;
  // A job's end is published under its keys, and the loss of a user's rights under the user's id.
  let topics = [runId, poller.userId];
  let subscription = desk.wakeups.subscribe(topics);
  try {
    for (;;) {
      const step = await call.transact(async (tx, caller) => {
        const seen = await look(tx, desk, caller, runId, signal);
        if (isRefusal(seen)) return seen;
        if (seen.watch && performance.now() < endsAt) return seen.watch;
        return { answer: await answerWith(tx, desk, seen.run) };
      });
      if (isRefusal(step)) return step;
      if ('answer' in step) return step.answer;

      const subscribed = new Set(topics);
      if (step.draining.every((key) => subscribed.has(key))) {
        await subscription.next(Math.min(step.pauseMs, endsAt - performance.now() + 1), signal);
      } else {
        subscription.close();
        topics = [runId, poller.userId, ...step.draining];
        subscription = desk.wakeups.subscribe(topics);
      }
    }
  } finally {
    subscription.close();
  }
}
