/**
 * The rules that span rows, as a pure function.
 *
 * The promise: a run is planned whole or refused whole, and never takes a key that an earlier waiter wants. It holds
 * as long as the run's spaces, its lineage and its rows stay locked from reading the world to storing the draft.
 */
import type { Lease } from '../../../machines/lease/lease.ts';
import type { Outcome, Refusal } from '../../basics/refusals.ts';
import type { Request } from '../requests.ts';
import { isPassing } from '../unavailable.ts';
import type { World } from '../world.ts';
import type { Actor, Draft } from './draft.ts';
import { planKey } from './keys.ts';
import { planClosure, planOwner } from './owners.ts';

function* steps(draft: Draft, requests: readonly Request[]): Generator<Refusal | undefined> {
  for (const request of requests) {
    if ('keys' in request) for (const key of new Set(request.keys)) yield planKey(draft, key, request);
    else if (request.op === 'close' || request.op === 'reopen') yield planClosure(draft, request);
    else yield planOwner(draft, request);
  }
}

export function plan(
  world: World,
  leases: ReadonlyMap<string, Lease>,
  actor: Actor,
  requests: readonly Request[],
): Outcome<Draft> {
  const draft: Draft = {
    ...world,
    actor,
    leases: new Map(leases),
    registrations: new Map(world.registrations),
    closures: new Map(world.closures),
    entries: [],
  };
  const onlyAcquires = requests.every(({ op }) => op === 'acquire');
  let passing: Refusal | undefined;
  for (const refusal of steps(draft, requests)) {
    // A refusal that waiting cannot mend comes first, or the run would queue for nothing.
    if (refusal && !(onlyAcquires && isPassing(refusal))) return refusal;
    passing ??= refusal;
  }
  return passing ?? draft;
}
