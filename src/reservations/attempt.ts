/** One try at a run: lock, read, plan. A new run and a waiter's look go through it alike, and it stores nothing. */

import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { LOCK_NAME } from '../db/locks.ts';
import type { Transaction } from '../db/transaction.ts';
import { createLeases, lockLeases } from '../leases/rows.ts';
import type { Script } from './actions.ts';
import { covering } from './names.ts';
import type { Actor, Draft } from './planner/draft.ts';
import { plan } from './planner/plan.ts';
import { readScript } from './read-script.ts';
import { readWorld } from './read-world.ts';
import { keysOf, prefixesOf, type Request } from './requests.ts';
import { findOwnRun } from './runs.ts';
import { freeze, type LeaseContext } from './sight.ts';
import { lockSpaces, type Spaces } from './spaces.ts';

/** The lineage is locked too, since whether it holds or waits spans spaces. */
export function lockForRun(
  tx: Transaction,
  spaces: Iterable<string>,
  lineageId: string | undefined,
  options?: { shared?: boolean },
): void {
  lockSpaces(tx, spaces, options);
  if (lineageId) tx.send(LOCK_NAME, [lineageId]);
}

export interface Attempt {
  readonly actor: Actor;
  /** The run whose lineage an action chose to join. */
  readonly predecessor?: string;
  readonly context: LeaseContext;
  /** What the record keeps instead, if the context is too large. */
  readonly abridged?: LeaseContext;
  /** Empty while a choice cannot be made. */
  readonly requests: readonly Request[];
  /** The keys to queue for, unless it asks for more than to acquire. */
  readonly wants: readonly string[] | undefined;
  readonly outcome: Outcome<Draft>;
}

export async function attemptRequests(
  tx: Transaction,
  spaces: Spaces,
  actor: Actor,
  requests: readonly Request[],
  ticket?: number,
): Promise<Attempt> {
  // A name outside every space is never looked up, which keeps licence seats out of reach.
  const keys = keysOf(requests).filter((key) => covering(spaces, key));
  const claims = prefixesOf(requests).filter((prefix) => prefix.endsWith('/') && covering(spaces, prefix));
  // Only these two are judged by the terms of the space, even for a key that has never been held.
  if (requests.some(({ op }) => op === 'acquire' || op === 'renew')) createLeases(tx, keys);
  const [leases, world] = await Promise.all([
    lockLeases(tx, keys),
    readWorld(tx, { spaces, keys, claims }, { ...actor, ticket }),
  ]);
  return {
    actor,
    requests,
    context: freeze(world, actor, actor.lineageId),
    wants: requests.every(({ op }) => op === 'acquire') ? keys : undefined,
    outcome: plan(world, leases, actor, requests),
  };
}

export async function attemptScript(
  tx: Transaction,
  spaces: Spaces,
  actor: Actor,
  script: Script,
  ticket?: number,
): Promise<Outcome<Attempt>> {
  const reading = await readScript(tx, spaces, { ...actor, ticket }, script);
  if (isRefusal(reading)) return reading;
  const { world, context, intent, requests } = reading;
  const alternatives = 'choice' in intent ? [intent.choice.also ?? [], ...intent.choice.sets].flat() : undefined;
  const abridged = context.shortlist ? undefined : script.abridge?.(context, isRefusal(requests) ? [] : requests);
  if (isRefusal(requests)) return { actor, context, abridged, requests: [], wants: alternatives, outcome: requests };
  if (requests.length === 0) {
    return { actor, context, requests, wants: undefined, outcome: plan(world, new Map(), actor, requests) };
  }

  const predecessor = 'predecessor' in intent ? intent.predecessor : undefined;
  const joined = predecessor === undefined ? actor : await findOwnRun(tx, actor, predecessor);
  if (isRefusal(joined)) return joined;
  if (joined.lineageId !== actor.lineageId) tx.send(LOCK_NAME, [joined.lineageId]);
  // Jobs and time move on without the space's lock, so the requests are planned afresh on their locked rows.
  const attempt = await attemptRequests(tx, spaces, { ...actor, lineageId: joined.lineageId }, requests, ticket);
  // A waiter queues for every alternative, and a shortlist has only a few of them.
  if (context.shortlist && isRefusal(attempt.outcome) && script.picks?.mayWait) {
    return attemptScript(tx, spaces, actor, { ...script, picks: undefined }, ticket);
  }
  return { ...attempt, predecessor, context, abridged, wants: alternatives ?? attempt.wants };
}
