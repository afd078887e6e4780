/** Starting a run: lock, load, decide, write. */

import { isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { latestCall, namesOf } from '../beds/actions/actions.ts';
import { prepared, queryOne } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller } from '../http/caller.ts';
import { keyedRequest, UsedKeys } from '../idempotency/keys.ts';
import type { Actor } from '../reservations/context/context.ts';
import { viewerOf } from '../reservations/context/views.ts';
import { findSpaces } from '../reservations/keys/spaces.ts';
import { refusePriority } from '../reservations/queue/priority.ts';
import { joinQueue } from '../reservations/queue/queue.ts';
import { keysOf, prefixesOf, type Request, type Terms } from '../reservations/rules/requests.ts';
import { isRetryable, unavailable } from '../reservations/rules/unavailable.ts';
import { type Action, effectsOf, findOwnRun, insertRun, type StoredRun } from '../reservations/runs.ts';
import { answerWith, type RunAnswer, type RunServices, readSettledRun } from './answer.ts';
import { decideRun, lockForRun, type RunDecision } from './decide.ts';
import { saveRun } from './save.ts';

export const MAX_POSITION = 5000;

export type RunRequest = {
  readonly predecessor?: string;
  readonly label?: string;
  readonly wait_seconds?: number;
  readonly terms?: Terms;
  readonly idempotencyKey?: string;
} & ({ readonly requests: readonly Request[] } | Omit<Action, 'inputs'>);

const NEW_IDS = prepared(`select new_id('run') as "runId", new_id('lin') as "lineageId"`);

/** What a repeat must have in common with the first request. */
function bodyOf(request: RunRequest): unknown[] {
  const { label, predecessor, wait_seconds, terms = {} } = request;
  return 'requests' in request
    ? [label, request.requests, predecessor, wait_seconds, ...Object.entries(terms).sort()]
    : [label, request.name, request.parameters];
}

async function waitOrRefuse(
  tx: Transaction,
  actor: Actor,
  { context, wants }: RunDecision,
  refusal: Refusal,
  seconds: number | undefined,
): Promise<Outcome<void>> {
  if (!seconds || !isRetryable(refusal)) return refusal;
  if (context.lineage.holds_keys) return unavailable('would_deadlock', '', 'holds a key, and it would have to wait');
  return joinQueue(tx, actor, wants(), seconds);
}

export async function startRun(
  tx: Transaction,
  services: RunServices,
  caller: Caller,
  request: RunRequest,
): Promise<Outcome<RunAnswer>> {
  const { userId } = caller;
  const { terms = {} } = request;
  const keyed = request.idempotencyKey && keyedRequest(request.idempotencyKey, bodyOf(request));
  const requests = 'requests' in request ? request.requests : [];
  const call = 'name' in request ? await latestCall(tx, services.inventories, userId, request) : undefined;
  const [used, predecessor, ids, spaces] = await Promise.all([
    keyed ? UsedKeys.lock(tx, 'run', userId, keyed) : undefined,
    request.predecessor === undefined ? undefined : findOwnRun(tx, caller, request.predecessor),
    queryOne<{ runId: string; lineageId: string }>(tx, NEW_IDS),
    findSpaces(tx, call ? namesOf(call) : [...keysOf(requests), ...prefixesOf(requests)]),
  ]);
  const first = keyed && used?.find(userId, keyed);
  if (isRefusal(first)) return first;
  if (first) return answerWith(tx, services, await readSettledRun(tx, services.wakeups, first));
  if (isRefusal(predecessor)) return predecessor;

  const actor = {
    ...viewerOf(caller),
    runId: ids.runId,
    lineageId: (predecessor ?? ids).lineageId,
    spaces,
    terms,
    priority: terms.priority,
  };
  const tooHigh = await refusePriority(tx, actor);
  if (tooHigh) return tooHigh;
  lockForRun(tx, spaces.keys(), predecessor?.lineageId, call?.action.readOnly);
  const decision = await decideRun(tx, services.inventories, actor, call ?? requests);
  if (isRefusal(decision)) return decision;

  const { context, changes, joined } = decision;
  const written = isRefusal(changes)
    ? await waitOrRefuse(tx, actor, decision, changes, request.wait_seconds)
    : await saveRun(tx, services, changes);
  if (isRefusal(written)) return written;
  const run: StoredRun = {
    run_id: actor.runId,
    lineage_id: (joined ?? actor).lineageId,
    predecessor: (joined ?? predecessor)?.runId ?? null,
    label: request.label ?? null,
    status: isRefusal(changes) ? 'waiting' : 'done',
    detail: null,
    created_at: context.at,
    wait_seconds: request.wait_seconds ?? null,
    action: call?.record ?? null,
    requests: decision.requests,
    leases: isRefusal(changes) ? [] : effectsOf(changes.entries),
    lease_context: context,
    userId,
    terms,
    spaces: [...spaces.keys()],
  };
  insertRun(tx, run);
  if (keyed) used?.add(userId, keyed, run.run_id);
  used?.save(tx);

  const answer = await answerWith(tx, services, run);
  if ((answer.position ?? 0) <= MAX_POSITION) return answer;
  return refuse('lease_unavailable', {
    reason: 'queued',
    detail: `${MAX_POSITION} runs already wait for these keys, which is as many as the queue takes.`,
    fix: 'Try again later.',
  });
}
