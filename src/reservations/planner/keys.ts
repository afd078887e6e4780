/** What one request does to one key. The lease machine decides the row, and the rules here add what lies around it. */
import type { KeyEvent, KeyTerm } from '../../../machines/lease/events.ts';
import { type Decision, decide } from '../../../machines/lease/machine.ts';
import type { Refusal } from '../../basics/refusals.ts';
import { covering } from '../names.ts';
import type { RequestOf } from '../requests.ts';
import { isPassing, unavailable } from '../unavailable.ts';
import { closedTo, hasOwnersPowers, isQueued, unfinishedJob } from '../world.ts';
import { type Draft, type Entry, isBlank } from './draft.ts';

type KeyRequest = RequestOf<'acquire' | 'renew' | 'release' | 'force_release'>;

function termOf(draft: Draft, key: string, ttlSeconds: number | undefined): KeyTerm {
  const limit = covering(draft.spaces, key)?.max_ttl_seconds;
  return { ttlMs: ttlSeconds ? ttlSeconds * 1000 : null, maxTtlMs: limit ? limit * 1000 : null };
}

function refusalOf(draft: Draft, { lease: { key, origin }, refusal }: Decision<KeyEvent>): Refusal | undefined {
  if (refusal === 'job_unfinished') return unavailable(refusal, key, unfinishedJob(draft, key)?.jobId);
  if (refusal === 'ttl_too_long') return unavailable(refusal, key, covering(draft.spaces, key)?.max_ttl_seconds);
  return refusal && unavailable(refusal, key, origin);
}

function keep(draft: Draft, decision: Decision<KeyEvent>, entry: Omit<Entry, 'subject'>): Refusal | undefined {
  const refusal = refusalOf(draft, decision);
  if (refusal) return refusal;
  draft.leases.set(decision.lease.key, decision.lease);
  draft.entries.push({ ...entry, subject: decision.lease.key });
  return undefined;
}

function acquire(draft: Draft, key: string, { ttl_seconds }: RequestOf<'acquire'>): Refusal | undefined {
  const { actor, now } = draft;
  const lease = draft.leases.get(key);
  if (!lease) return unavailable('outside_space', key);
  const decision = decide<KeyEvent>(lease, {
    type: 'key.acquire',
    holder: actor.lineageId,
    origin: actor.runId,
    leaseId: actor.leaseId,
    now,
    jobUnfinished: draft.pins.get(key)?.some(({ sent, holder }) => sent && holder !== actor.lineageId) ?? false,
    ...termOf(draft, key, ttl_seconds),
  });
  if (decision.accepted === 'unchanged') return undefined;
  const refusal = refusalOf(draft, decision);
  if (refusal && !isPassing(refusal)) return refusal;
  const closure = closedTo(draft, actor, key);
  if (closure) return unavailable('closed', key, closure.reason);
  if (draft.lineage.waitsElsewhere) return unavailable('would_deadlock', key, 'is waiting in another run');
  if (!refusal && isQueued(draft, key)) return unavailable('queued', key);
  return keep(draft, decision, { op: 'acquire', until: decision.lease.expiresAt });
}

function forceRelease(draft: Draft, key: string, request: RequestOf<'force_release'>): Refusal | undefined {
  if (!hasOwnersPowers(draft, draft.actor, key)) return unavailable('not_owner', key);
  const lease = draft.leases.get(key);
  if (!lease) return unavailable('not_held', key);
  const decision = decide<KeyEvent>(lease, {
    type: 'key.forceRelease',
    expectedRun: request.expected_run ?? null,
    jobUnfinished: unfinishedJob(draft, key) !== undefined,
    now: draft.now,
  });
  if (decision.refusal !== 'not_held' && isBlank(request.reason)) return unavailable('reason_required', key);
  return keep(draft, decision, { op: 'force_release', reason: request.reason, previousRun: lease.origin });
}

export function planKey(draft: Draft, key: string, request: KeyRequest): Refusal | undefined {
  if (request.op === 'acquire') return acquire(draft, key, request);
  if (request.op === 'force_release') return forceRelease(draft, key, request);
  const lease = draft.leases.get(key);
  if (!lease) return unavailable('not_holder', key);
  const claim = { holder: draft.actor.lineageId, now: draft.now };
  if (request.op === 'release')
    return keep(draft, decide<KeyEvent>(lease, { type: 'key.release', ...claim }), { op: 'release' });
  const decision = decide<KeyEvent>(lease, { type: 'key.renew', ...claim, ...termOf(draft, key, request.ttl_seconds) });
  return keep(draft, decision, { op: 'renew', until: decision.lease.expiresAt });
}
