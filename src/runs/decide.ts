/** Loads and decides a run, for a new run and for a waiter alike. It saves nothing. */

import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { type BedCall, namesOf } from '../beds/actions/actions.ts';
import { refuseUnlisted } from '../beds/inventory/unlisted.ts';
import type { Inventories } from '../beds/inventory/versions.ts';
import { lockName } from '../db/locks.ts';
import type { Transaction } from '../db/transaction.ts';
import { createLeases, lockLeases } from '../leases/rows.ts';
import { type Actor, type LeaseContext, readContext } from '../reservations/context/context.ts';
import { covering } from '../reservations/keys/names.ts';
import { lockSpaces } from '../reservations/keys/spaces.ts';
import type { Wants } from '../reservations/queue/queue.ts';
import { applyRequests } from '../reservations/rules/apply.ts';
import type { Changes } from '../reservations/rules/changes.ts';
import { keysOf, prefixesOf, type Request } from '../reservations/rules/requests.ts';
import { isRetryable } from '../reservations/rules/unavailable.ts';
import { findOwnRun, type RunHead } from '../reservations/runs.ts';

export interface RunDecision {
  readonly context: LeaseContext;
  /** Empty while an action cannot say what to request. */
  readonly requests: readonly Request[];
  readonly changes: Outcome<Changes>;
  /** The run whose lineage an action chose to join. */
  readonly joined?: RunHead;
  /** The keys to queue for. */
  wants(): Wants;
}

/** The lineage is locked too, since whether it holds or waits spans spaces. */
export function lockForRun(tx: Transaction, spaces: Iterable<string>, lineageId?: string, shared = false): void {
  lockSpaces(tx, spaces, { shared });
  if (lineageId) lockName(tx, lineageId);
}

async function decideRequests(tx: Transaction, actor: Actor, requests: readonly Request[]): Promise<RunDecision> {
  // A name outside every space is never looked up, which keeps licence seats out of reach.
  const keys = keysOf(requests).filter((key) => covering(actor.spaces, key));
  const sampled = prefixesOf(requests).filter((prefix) => prefix.endsWith('/') && covering(actor.spaces, prefix));
  const prefixes = prefixesOf(requests.filter(({ op }) => op === 'quarantine'));
  if (requests.some(({ op }) => op === 'acquire')) createLeases(tx, keys);
  const [leases, context] = await Promise.all([
    lockLeases(tx, keys),
    readContext(tx, actor, { keys, prefixes, sampled }),
    tx.readClock(),
  ]);
  return {
    context,
    requests,
    changes: applyRequests(context, leases, actor, requests),
    wants: () => ({ needed: keys, optional: [] }),
  };
}

/** An action that cannot load its context is refused outright. Any other refusal is in `changes`. */
async function decideAction(tx: Transaction, actor: Actor, { action, input }: BedCall): Promise<Outcome<RunDecision>> {
  const [context] = await Promise.all([action.load(input, tx, actor), tx.readClock()]);
  if (isRefusal(context)) return context;
  const wants = (): Wants => action.wants?.(input, context) ?? { needed: [], optional: [] };
  const requests = action.requests(input, context);
  if (isRefusal(requests)) return { context, requests: [], changes: requests, wants };
  if (action.readOnly) return { context, requests, changes: applyRequests(context, new Map(), actor, []), wants };

  const predecessor = input.parameters.predecessor ? undefined : action.predecessor?.(input, context);
  const joined = predecessor === undefined ? undefined : await findOwnRun(tx, actor, predecessor);
  if (isRefusal(joined)) return joined;
  if (joined) lockName(tx, joined.lineageId);
  // Jobs and time move on without the space's lock, so the requests are decided afresh on their locked rows.
  const { changes } = await decideRequests(tx, { ...actor, lineageId: (joined ?? actor).lineageId }, requests);
  return { context, requests, changes, joined, wants };
}

/** Decides an action, or requests that a user gave. */
export async function decideRun(
  tx: Transaction,
  inventories: Inventories,
  actor: Actor,
  asked: BedCall | readonly Request[],
): Promise<Outcome<RunDecision>> {
  const decision = await ('action' in asked ? decideAction(tx, actor, asked) : decideRequests(tx, actor, asked));
  if (isRefusal(decision) || (isRefusal(decision.changes) && !isRetryable(decision.changes))) return decision;
  const typed = 'action' in asked ? namesOf(asked) : keysOf(asked.filter(({ op }) => op === 'acquire'));
  return (await refuseUnlisted(tx, inventories, typed, decision.context)) ?? decision;
}
