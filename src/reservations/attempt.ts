/** One try at a run: lock, read, plan. A new run and a waiter's look go through it alike, and it stores nothing. */
import { lockName } from '../db/locks.ts';
import { prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { createLeases, lockLeases } from '../leases/rows.ts';
import { isRefusal, type Outcome } from '../refusals.ts';
import { requestsOf, type Script } from './actions.ts';
import { covering } from './names.ts';
import type { Actor, Draft } from './planner/draft.ts';
import { plan } from './planner/plan.ts';
import { readKeysOfLineage, readWorld } from './read-world.ts';
import { keysOf, prefixesOf, type Request } from './requests.ts';
import { findOwnRun } from './runs.ts';
import { freeze, type LeaseContext } from './sight.ts';
import { lockSpaces, type Space } from './spaces.ts';

export type Spaces = ReadonlyMap<string, Space>;

// A run's statements are look-ups by key. Planning them afresh would keep the space locked longer than running them.
const PLAN_ONCE_ON_INDEXES = prepared(`
  select set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
    set_config('enable_bitmapscan', 'off', true)`);

/** The lineage is locked too, since whether it holds or waits spans spaces. */
export async function lockForRun(
  tx: Transaction,
  names: readonly string[],
  lineageId: string | undefined,
  options?: { shared?: boolean },
): Promise<Spaces> {
  tx.send(PLAN_ONCE_ON_INDEXES);
  const [spaces] = await Promise.all([lockSpaces(tx, names, options), lineageId && lockName(tx, lineageId)]);
  return spaces;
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
  createLeases(tx, keys);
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
  const held = script.coversLineage ? await readKeysOfLineage(tx, actor.lineageId) : [];
  const keys = [...held, ...(script.keys ?? [])].filter((key) => covering(spaces, key));
  const scope = { spaces, prefixes: script.prefixes, keys };
  const world = await readWorld(tx, scope, { ...actor, ticket });
  const context = freeze(world, actor, actor.lineageId);
  const intent = script.intend(context);
  if (isRefusal(intent)) return intent;

  const requests = requestsOf(intent, context);
  const alternatives = 'choice' in intent ? [intent.choice.also ?? [], ...intent.choice.sets].flat() : undefined;
  const abridged = script.abridge?.(context, isRefusal(requests) ? [] : requests);
  if (isRefusal(requests)) return { actor, context, abridged, requests: [], wants: alternatives, outcome: requests };
  if (requests.length === 0) {
    return { actor, context, requests, wants: undefined, outcome: plan(world, new Map(), actor, requests) };
  }

  const predecessor = 'predecessor' in intent ? intent.predecessor : undefined;
  const joined = predecessor === undefined ? actor : await findOwnRun(tx, actor, predecessor);
  if (isRefusal(joined)) return joined;
  if (joined.lineageId !== actor.lineageId) await lockName(tx, joined.lineageId);
  // Jobs and time move on without the space's lock, so the requests are planned afresh on their locked rows.
  const attempt = await attemptRequests(tx, spaces, { ...actor, lineageId: joined.lineageId }, requests, ticket);
  return { ...attempt, predecessor, context, abridged, wants: alternatives ?? attempt.wants };
}
