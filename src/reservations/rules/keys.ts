/** What one request does to one key. The lease machine decides, on the row and the facts around it. */

import type { KeyEvent, KeyTerm } from '../../../machines/lease/events.ts';
import { type Grant, type Lease, newLease } from '../../../machines/lease/lease.ts';
import { decide } from '../../../machines/lease/machine.ts';
import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import { type Closure, closureOn, isCleaning } from '../keys/closures.ts';
import { covering } from '../keys/names.ts';
import type { Changes } from './changes.ts';
import { actsAsOwner, type Facts } from './facts.ts';
import type { RequestOf } from './requests.ts';
import { unavailable } from './unavailable.ts';

type KeyRequest = RequestOf<'acquire' | 'renew' | 'release' | 'force_release'>;

function termOf({ spaces }: Facts, key: string, ttlSeconds: number | undefined): KeyTerm {
  const limit = covering(spaces, key)?.max_ttl_seconds;
  return { ttlMs: ttlSeconds ? ttlSeconds * 1000 : null, maxTtlMs: limit ? limit * 1000 : null };
}

const closureOf = (facts: Facts, key: string): Closure | undefined =>
  closureOn(facts.closures, key, actsAsOwner(facts, key));

const KEPT_FOR_OWNER: Partial<Record<string, string>> = { maintenance: 'under maintenance', quarantine: 'quarantined' };

function closedBy(key: string, closure: Closure | undefined): Refusal {
  const state = closure?.kind && KEPT_FOR_OWNER[closure.kind];
  if (!state) return unavailable('closed', key, closure?.reason);
  return unavailable(
    'closed',
    key,
    `it is ${state}, so only its owner or an admin gets it, by name. The reason: ${closure.reason}`,
  );
}

function decideKey(facts: Facts, lease: Lease, event: KeyEvent): Outcome<Lease> {
  const { key, origin } = lease;
  const { refusal, lease: changed } = decide(lease, event);
  if (refusal === 'job_unfinished') return unavailable(refusal, key, facts.unfinishedJobs.get(key));
  if (refusal === 'ttl_too_long') return unavailable(refusal, key, covering(facts.spaces, key)?.max_ttl_seconds);
  if (refusal === 'closed') return closedBy(key, closureOf(facts, key));
  if (refusal === 'recovery') return unavailable(refusal, key, facts.context.recovery_until);
  if (refusal === 'would_deadlock') return unavailable(refusal, key, 'is waiting in another run');
  return refusal ? unavailable(refusal, key, origin) : changed;
}

/** Whether a key can be had is decided here alone, for a run that names it and for one that chooses it. */
export function acquireKey(facts: Facts, lease: Lease, grant: Omit<Grant, 'now'>, ttlSeconds?: number): Outcome<Lease> {
  const { key } = lease;
  if (!covering(facts.spaces, key)) return unavailable('outside_space', key);
  const isDraining = Boolean(facts.unfinishedJobs.get(key)) && !facts.held.has(key);
  return decideKey(facts, lease, {
    type: 'key.acquire',
    ...grant,
    ...termOf(facts, key, ttlSeconds),
    now: facts.now,
    heldUntil: Date.parse(facts.context.recovery_until ?? facts.context.at),
    closed: closureOf(facts, key) !== undefined,
    cleaning: isCleaning(facts.closures, key),
    waitsElsewhere: facts.context.lineage.waits_elsewhere,
    jobUnfinished: isDraining && !facts.ownDraining.has(key),
    stopping: facts.inUse.has(key),
    queued: facts.queued.has(key),
  });
}

function forceRelease(facts: Facts, lease: Lease, request: RequestOf<'force_release'>): Outcome<Lease> {
  const { key } = lease;
  if (!actsAsOwner(facts, key)) return unavailable('not_owner', key);
  const outcome = decideKey(facts, lease, {
    type: 'key.forceRelease',
    expectedRun: request.expected_run ?? null,
    jobUnfinished: Boolean(facts.unfinishedJobs.get(key)),
    now: facts.now,
  });
  const isFree = isRefusal(outcome) && outcome.fields.reason === 'not_held';
  return isFree || request.reason?.trim() ? outcome : unavailable('reason_required', key);
}

function decideRequest({ facts, actor, leaseId }: Changes, lease: Lease, request: KeyRequest): Outcome<Lease> {
  const [holder, now] = [actor.lineageId, facts.now];
  if (request.op === 'force_release') return forceRelease(facts, lease, request);
  if (request.op === 'acquire') {
    return acquireKey(facts, lease, { holder, origin: actor.runId, leaseId }, request.ttl_seconds);
  }
  if (request.op === 'release') return decideKey(facts, lease, { type: 'key.release', holder, now });
  if (!covering(facts.spaces, lease.key)) return unavailable('not_holder', lease.key);
  return decideKey(facts, lease, { type: 'key.renew', holder, now, ...termOf(facts, lease.key, request.ttl_seconds) });
}

export function applyToKey(changes: Changes, key: string, request: KeyRequest): Refusal | undefined {
  const before = changes.leases.get(key) ?? newLease(key);
  const lease = decideRequest(changes, before, request);
  if (isRefusal(lease)) return lease;
  if (lease === before) return undefined;
  changes.leases.set(key, lease);
  changes.entries.push({
    op: request.op,
    subject: key,
    ...(!lease.released && { until: lease.expiresAt }),
    ...(request.op === 'force_release' && { reason: request.reason, previousRun: before.origin }),
  });
  return undefined;
}
