/** Starting a run. */
import { randomUUID } from 'node:crypto';
import { isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { planOnIndexes } from '../db/index-plans.ts';
import { prepared, queryOne } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import type { Action } from './actions.ts';
import { answerWith, type Desk, interpreterOf, type RunInterpreter, readSettledRun } from './answer.ts';
import { type Attempt, attemptRequests, attemptScript, lockForRun } from './attempt.ts';
import type { Actor } from './planner/draft.ts';
import { joinQueue } from './queue.ts';
import { keysOf, prefixesOf, type Request } from './requests.ts';
import { effectsOf, findFirstAttempt, findOwnRun, insertRun, type Run, type StoredRun } from './runs.ts';
import { viewerOf } from './sight.ts';
import { findSpaces, type Spaces } from './spaces.ts';
import { storeDraft } from './store.ts';
import { isPassing, unavailable } from './unavailable.ts';

const MAX_POSITION = 1000;

export interface RunOptions {
  readonly predecessor?: string;
  readonly label?: string;
  readonly wait_seconds?: number;
  readonly idempotencyKey?: string;
}

type ActionOrder = RunOptions & Omit<Action, 'inputs'>;
type Order = ActionOrder | (RunOptions & { readonly requests: readonly Request[] });

const NEW_IDS = prepared(`select new_id('run') as "runId", new_id('lin') as "lineageId"`);

interface Prepared {
  readonly spaces: Spaces;
  readonly action?: Action;
  readonly readOnly?: boolean;
  attempt(actor: Actor): Promise<Outcome<Attempt>>;
}

/** Does all that needs no lock. The inputs may be out of date by the time of the lock, but closures are read under it. */
async function prepare(tx: Transaction, desk: Desk, order: Order): Promise<Outcome<Prepared>> {
  if ('requests' in order) {
    const spaces = await findSpaces(tx, [...keysOf(order.requests), ...prefixesOf(order.requests)]);
    return { spaces, attempt: (actor) => attemptRequests(tx, spaces, actor, order.requests) };
  }
  const interpreter = interpreterOf(desk, order);
  const inputs = await interpreter.inputs(tx);
  if (isRefusal(inputs)) return inputs;
  const action = { name: order.name, parameters: order.parameters, inputs };
  const script = await interpreter.script(tx, action);
  if (isRefusal(script)) return script;
  const spaces = await findSpaces(tx, [script.space, ...(script.keys ?? [])]);
  return { spaces, action, readOnly: script.readOnly, attempt: (actor) => attemptScript(tx, spaces, actor, script) };
}

async function waitOrRefuse(tx: Transaction, attempt: Attempt, refusal: Refusal, seconds = 0): Promise<Outcome<void>> {
  if (seconds === 0 || !attempt.wants || !isPassing(refusal)) return refusal;
  if (attempt.context.lineage.holds_keys)
    return unavailable('would_deadlock', '', 'holds a key, and would have to wait');
  return joinQueue(tx, attempt.actor, attempt.wants, seconds);
}

export async function startRun(tx: Transaction, desk: Desk, caller: Caller, order: Order): Promise<Outcome<Run>> {
  planOnIndexes(tx);
  const { idempotencyKey, ...body } = order;
  const repeatable = idempotencyKey === undefined ? undefined : { idempotencyKey, body };
  const [first, predecessor, ids, ready] = await Promise.all([
    repeatable && findFirstAttempt(tx, caller.userId, repeatable),
    order.predecessor === undefined ? undefined : findOwnRun(tx, caller, order.predecessor),
    queryOne<{ runId: string; lineageId: string }>(tx, NEW_IDS),
    prepare(tx, desk, order),
  ]);
  if (isRefusal(first)) return first;
  if (first) return answerWith(tx, desk, await readSettledRun(tx, desk.wakeups, first));
  if (isRefusal(predecessor)) return predecessor;
  if (isRefusal(ready)) return ready;

  const { lineageId } = predecessor ?? ids;
  const actor = { ...viewerOf(caller), runId: ids.runId, lineageId, leaseId: randomUUID() };
  lockForRun(tx, ready.spaces.keys(), predecessor?.lineageId, { shared: ready.readOnly });
  const attempt = await ready.attempt(actor);
  if (isRefusal(attempt)) return attempt;
  const { outcome, context } = attempt;
  if (isRefusal(outcome)) {
    const queued = await waitOrRefuse(tx, attempt, outcome, order.wait_seconds);
    if (isRefusal(queued)) return queued;
  } else {
    storeDraft(tx, desk.wakeups, outcome);
  }

  const run: StoredRun = {
    run_id: actor.runId,
    lineage_id: attempt.actor.lineageId,
    predecessor: attempt.predecessor ?? order.predecessor ?? null,
    label: order.label ?? null,
    status: isRefusal(outcome) ? 'waiting' : 'done',
    detail: null,
    created_at: context.at,
    wait_seconds: order.wait_seconds ?? null,
    action: ready.action ?? null,
    requests: attempt.requests,
    leases: isRefusal(outcome) ? [] : effectsOf(outcome.entries),
    lease_context: attempt.abridged ?? context,
    userId: caller.userId,
    spaces: context.spaces.map(({ prefix }) => prefix),
  };
  insertRun(tx, run, repeatable);
  const answer = await answerWith(tx, desk, run);
  if ((answer.position ?? 0) <= MAX_POSITION) return answer;
  return refuse('lease_unavailable', {
    reason: 'queued',
    detail: `${MAX_POSITION} runs already wait for these keys, which is as many as the queue takes.`,
    fix: 'Try again later.',
  });
}

/** Runs another module's action. The operation that calls this sets `handlesRepeats`. */
export function startAction<Extra extends object>(
  tx: Transaction,
  wakeups: Wakeups,
  caller: Caller,
  interpreter: RunInterpreter<Extra>,
  order: ActionOrder,
): Promise<Outcome<Run & Extra>> {
  // This interpreter describes the run, a repeated one included: a repeat has the same action's name.
  return startRun(tx, { wakeups, interpreters: [interpreter] }, caller, order) as Promise<Outcome<Run & Extra>>;
}
