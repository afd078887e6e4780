/** What one request does to a prefix. */
import type { Refusal } from '../../basics/refusals.ts';
import { covering, prefixProblem } from '../names.ts';
import type { RequestOf } from '../requests.ts';
import { unavailable } from '../unavailable.ts';
import { hasOwnersPowers } from '../world.ts';
import { type Draft, isBlank } from './draft.ts';

function refuseShape(draft: Draft, prefix: string): Refusal | undefined {
  const space = covering(draft.spaces, prefix);
  const misplaced = space ? space.prefix === prefix && 'is a whole space' : 'lies in no space';
  const problem = prefixProblem(prefix) ?? misplaced;
  return problem ? unavailable('bad_prefix', prefix, problem) : undefined;
}

function refuseOverlap(draft: Draft, prefix: string): Refusal | undefined {
  const other = [...draft.registrations.keys()].find(
    (other) => other !== prefix && (other.startsWith(prefix) || prefix.startsWith(other)),
  );
  return other === undefined ? undefined : unavailable('overlaps', prefix, other);
}

function refuseWhileOthersHold(draft: Draft, prefix: string): Refusal | undefined {
  for (const { key, userId, generation } of draft.holdings.values()) {
    const takenAway = (draft.leases.get(key)?.generation ?? generation) > generation;
    if (key.startsWith(prefix) && userId !== draft.actor.userId && !takenAway) {
      return unavailable('leases_held', prefix, key);
    }
  }
  return undefined;
}

function refuseOwnerChange(
  draft: Draft,
  request: RequestOf<'register' | 'assign' | 'unregister'>,
): Refusal | undefined {
  const { prefix } = request;
  const registered = draft.registrations.has(prefix);
  if (request.op === 'unregister') {
    const allowed = registered && hasOwnersPowers(draft, draft.actor, prefix);
    return allowed ? refuseWhileOthersHold(draft, prefix) : unavailable('not_owner', prefix);
  }
  const refusal = refuseShape(draft, prefix) ?? refuseOverlap(draft, prefix);
  if (refusal) return refusal;
  if (request.op === 'assign') return isBlank(request.reason) ? unavailable('reason_required', prefix) : undefined;
  return registered ? unavailable('already_owned', prefix) : refuseWhileOthersHold(draft, prefix);
}

export function planOwner(draft: Draft, request: RequestOf<'register' | 'assign' | 'unregister'>): Refusal | undefined {
  const refusal = refuseOwnerChange(draft, request);
  if (refusal) return refusal;
  const { op, prefix } = request;
  const previousOwnerId = draft.registrations.get(prefix)?.ownerId;
  const ownerId = request.op === 'assign' ? request.owner_id : op === 'register' ? draft.actor.userId : null;
  if (ownerId) draft.registrations.set(prefix, { prefix, ownerId, ownerName: null });
  else draft.registrations.delete(prefix);
  draft.entries.push({
    op,
    subject: prefix,
    ownerId,
    previousOwnerId,
    reason: 'reason' in request ? request.reason : null,
  });
  return undefined;
}

export function planClosure(draft: Draft, request: RequestOf<'close' | 'reopen'>): Refusal | undefined {
  const { op, prefix } = request;
  const refusal = refuseShape(draft, prefix);
  if (refusal) return refusal;
  if (!hasOwnersPowers(draft, draft.actor, prefix)) return unavailable('not_owner', prefix);
  if (request.op === 'reopen') {
    draft.closures.delete(prefix);
    draft.entries.push({ op, subject: prefix });
    return undefined;
  }
  const { reason, stop_jobs = false } = request;
  if (isBlank(reason)) return unavailable('reason_required', prefix);
  draft.closures.set(prefix, { prefix, admits: 'owner', reason, stop_jobs });
  draft.entries.push({ op, subject: prefix, reason });
  return undefined;
}
