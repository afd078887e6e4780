/** A lock: a seat with no authorization, bindings or tombstones. Its holder may renew it for ever. */
import { granted, isHolder, isLatestGrant, isWindowOpen, type Lease, released, renewed } from './lease.ts';
import { accept, type EventOf, type Rule, refuse, when } from './rule.ts';

type Claimed = EventOf<'lock.renew' | 'lock.release'>;

const isLost = (lease: Lease, claim: Claimed): boolean =>
  !isLatestGrant(lease, claim) || !isWindowOpen(lease, claim.now);

/** A retried acquire learns what became of its lock, and never extends it. */
export const acquire: Rule<EventOf<'lock.acquire'>>[] = [
  when(isHolder, accept('unchanged')),
  when((lease, { now }) => isWindowOpen(lease, now), refuse('held')),
  when((_, { now, heldUntil }) => now < heldUntil, refuse('recovering')),
  when((_, { queued }) => queued, refuse('queued')),
  accept('granted', { lease: (lease, event) => granted(lease, event, event.until), enter: 'leased' }),
];

export const renew: Rule<EventOf<'lock.renew'>>[] = [
  when(isLost, refuse('lost')),
  accept('renewed', { lease: (lease, { now, until }) => renewed(lease, now, until) }),
];

export const release: Rule<EventOf<'lock.release'>>[] = [
  when(isLost, refuse('lost')),
  accept('released', { lease: (lease, { now }) => released(lease, now), enter: 'idle' }),
];

export const releaseAgain: Rule<EventOf<'lock.release'>>[] = [when(isLatestGrant, accept('unchanged')), refuse('lost')];
