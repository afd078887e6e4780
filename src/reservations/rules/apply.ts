/**
 * The rules that span rows. They read nothing but their arguments.
 *
 * The promise: a run is granted whole or refused whole, and never takes a key that an earlier waiter wants. It holds
 * as long as the run's spaces, its lineage and its rows stay locked from reading the context to saving the changes.
 */

import { randomUUID } from 'node:crypto';
import type { Lease } from '../../../machines/lease/lease.ts';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { Actor, LeaseContext } from '../context/context.ts';
import type { Changes } from './changes.ts';
import { factsOf } from './facts.ts';
import { applyToKey } from './keys.ts';
import { applyClosure, applyOwnerChange } from './owners.ts';
import type { Request } from './requests.ts';
import { isRetryable } from './unavailable.ts';

/** `leases` are the locked rows of the keys that the requests name. */
export function applyRequests(
  context: LeaseContext,
  leases: Map<string, Lease>,
  actor: Actor,
  requests: readonly Request[],
): Outcome<Changes> {
  const changes: Changes = { actor, facts: factsOf(context), leaseId: randomUUID(), leases, entries: [] };
  const refusals = requests
    .flatMap((request) => {
      if ('keys' in request) return [...new Set(request.keys)].map((key) => applyToKey(changes, key, request));
      return request.op === 'register' || request.op === 'assign' || request.op === 'unregister'
        ? applyOwnerChange(changes, request)
        : applyClosure(changes, request);
    })
    .filter(isRefusal);
  const mayWait = requests.every(({ op }) => op === 'acquire');
  // A refusal that waiting cannot mend comes first, or the run would queue for nothing.
  return refusals.find((refusal) => mayWait && !isRetryable(refusal)) ?? refusals[0] ?? changes;
}
