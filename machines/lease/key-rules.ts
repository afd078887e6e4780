/** A reservation key: a lineage of runs holds it, with a deadline only where its space has a limit. */
import type { KeyTerm } from './events.ts';
import { granted, isHolder, isWindowOpen, type Lease, released, renewed } from './lease.ts';
import { accept, type EventOf, type Rule, refuse, when } from './rule.ts';

type ByHolder = { holder: string; now: number };

const isNotHolder = (lease: Lease, event: ByHolder): boolean => !isHolder(lease, event);

function deadline({ now, ttlMs, maxTtlMs }: KeyTerm & { now: number }): number | null {
  return maxTtlMs === null ? null : now + (ttlMs ?? maxTtlMs);
}

export const acquire: Rule<EventOf<'key.acquire'>>[] = [
  when((_, { ttlMs, maxTtlMs }) => ttlMs !== null && maxTtlMs === null, refuse('no_expiry')),
  when((_, { ttlMs, maxTtlMs }) => (ttlMs ?? 0) > (maxTtlMs ?? 0), refuse('ttl_too_long')),
  when(isHolder, accept('unchanged')),
  when((_, { closed }) => closed, refuse('closed')),
  when((_, { waitsElsewhere }) => waitsElsewhere, refuse('would_deadlock')),
  when((_, { cleaning }) => cleaning, refuse('cleaning')),
  when((lease, { now }) => isWindowOpen(lease, now), refuse('held')),
  when((_, { jobUnfinished }) => jobUnfinished, refuse('job_unfinished')),
  when((_, { stopping }) => stopping, refuse('draining')),
  when((_, { queued }) => queued, refuse('queued')),
  when((_, { now, heldUntil }) => now < heldUntil, refuse('recovery')),
  accept('granted', { lease: (lease, event) => granted(lease, event, deadline(event)), enter: 'leased' }),
];

export const renew: Rule<EventOf<'key.renew'>>[] = [
  when((_, { maxTtlMs }) => maxTtlMs === null, refuse('no_expiry')),
  when(isNotHolder, refuse('not_holder')),
  when(
    (lease, event) => (deadline(event) ?? 0) - (lease.grantedAt ?? 0) > (event.maxTtlMs ?? 0),
    refuse('ttl_too_long'),
  ),
  accept('renewed', { lease: (lease, event) => renewed(lease, event.now, deadline(event) ?? event.now) }),
];

export const checkIn: Rule<EventOf<'key.checkIn'>>[] = [
  when(isNotHolder, refuse('not_holder')),
  accept('seen', { lease: (lease, { now }) => ({ ...lease, seenAt: now }) }),
];

export const release: Rule<EventOf<'key.release'>>[] = [
  when(isNotHolder, refuse('not_holder')),
  accept('released', { lease: (lease, { now }) => released(lease, now), enter: 'idle' }),
];

export const forceRelease: Rule<EventOf<'key.forceRelease'>>[] = [
  when((lease, { now }) => !isWindowOpen(lease, now), refuse('not_held')),
  when((lease, { expectedRun }) => expectedRun !== null && expectedRun !== lease.origin, refuse('holder_changed')),
  when((_, { jobUnfinished }) => jobUnfinished, refuse('job_unfinished')),
  accept('revoked', {
    lease: (lease, { now }) => ({ ...released(lease, now), generation: lease.generation + 1, revoked: true }),
    enter: 'revoked',
  }),
];
