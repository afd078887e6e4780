/** What one request does to a prefix. */

import { type Refusal, refuse } from '../../basics/refusals.ts';
import { covering, prefixProblem } from '../keys/names.ts';
import type { Changes } from './changes.ts';
import { actsAsOwner, type Facts } from './facts.ts';
import type { RequestOf } from './requests.ts';
import { unavailable } from './unavailable.ts';

type OwnerChange = RequestOf<'register' | 'assign' | 'unregister'>;
type ClosureChange = RequestOf<'close' | 'reopen' | 'quarantine' | 'unquarantine'>;

function refuseShape({ spaces }: Facts, prefix: string): Refusal | undefined {
  const space = covering(spaces, prefix);
  const misplaced = space ? space.prefix === prefix && 'is a whole space' : 'lies in no space';
  const problem = prefixProblem(prefix) ?? misplaced;
  return problem ? unavailable('bad_prefix', prefix, problem) : undefined;
}

function refuseOverlap({ registrations }: Facts, prefix: string): Refusal | undefined {
  const other = [...registrations.keys()].find(
    (other) => other !== prefix && (other.startsWith(prefix) || prefix.startsWith(other)),
  );
  return other === undefined ? undefined : unavailable('overlaps', prefix, other);
}

function refuseWhileOthersHold({ facts, entries }: Changes, prefix: string): Refusal | undefined {
  const takenAway = new Set(entries.filter(({ op }) => op === 'force_release').map(({ subject }) => subject));
  const held = facts.context.leases.find(({ key, mine }) => key.startsWith(prefix) && !mine && !takenAway.has(key));
  return held && unavailable('leases_held', prefix, held.key);
}

function refuseOwnerChange(changes: Changes, request: OwnerChange): Refusal | undefined {
  const { facts } = changes;
  const { prefix } = request;
  const registered = facts.registrations.has(prefix);
  if (request.op === 'unregister') {
    const allowed = registered && actsAsOwner(facts, prefix);
    return allowed ? refuseWhileOthersHold(changes, prefix) : unavailable('not_owner', prefix);
  }
  const refusal = refuseShape(facts, prefix) ?? refuseOverlap(facts, prefix);
  if (refusal) return refusal;
  if (request.op === 'assign') return request.reason.trim() ? undefined : unavailable('reason_required', prefix);
  // Its owner would be admitted.
  const access = covering(facts.closures, prefix)?.find(({ kind }) => kind === 'access');
  if (access && !registered) return unavailable('closed', prefix, access.reason);
  return registered ? unavailable('already_owned', prefix) : refuseWhileOthersHold(changes, prefix);
}

export function applyOwnerChange(changes: Changes, request: OwnerChange): Refusal | undefined {
  const refusal = refuseOwnerChange(changes, request);
  if (refusal) return refusal;
  const { op, prefix } = request;
  const { registrations } = changes.facts;
  const { userId } = changes.actor;
  // Only an admin gets this far with another's prefix, and an admin sees its owner.
  const previous = registrations.get(prefix);
  const previousOwnerId = previous?.mine ? userId : previous?.owner?.user_id;
  const ownerId = request.op === 'assign' ? request.owner_id : op === 'register' ? userId : null;
  if (ownerId) registrations.set(prefix, { prefix, mine: ownerId === userId });
  else registrations.delete(prefix);
  const reason = 'reason' in request ? request.reason : null;
  changes.entries.push({ op, subject: prefix, ownerId, previousOwnerId, reason });
  return undefined;
}

function mayNotReport(prefix: string): Refusal {
  return refuse('lease_unavailable', {
    reason: 'not_holder',
    detail: `You hold nothing under ${prefix}, and only a holder, its owner or an admin may quarantine it.`,
    fix: 'Reserve it first, or tell its owner.',
  });
}

/** Whether the user holds a key under the prefix, or is still stopping on one. */
function isUsing({ context: { leases, draining } }: Facts, prefix: string): boolean {
  const own = [...leases.filter(({ mine }) => mine), ...draining.filter(({ stopping }) => stopping?.mine)];
  return own.some(({ key }) => key.startsWith(prefix));
}

export function applyClosure({ facts, entries }: Changes, request: ClosureChange): Refusal | undefined {
  const { op, prefix } = request;
  const refusal = refuseShape(facts, prefix);
  if (refusal) return refusal;
  const allowed = actsAsOwner(facts, prefix) || (op === 'quarantine' && isUsing(facts, prefix));
  if (!allowed) return op === 'quarantine' ? mayNotReport(prefix) : unavailable('not_owner', prefix);
  if (!('reason' in request)) entries.push({ op, subject: prefix });
  else if (!request.reason.trim()) return unavailable('reason_required', prefix);
  else if (request.op === 'close')
    entries.push({ op, subject: prefix, reason: request.reason, stopJobs: request.stop_jobs });
  else entries.push({ op, subject: prefix, reason: request.reason, stillRunning: request.still_running });
  return undefined;
}
