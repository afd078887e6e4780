/** A licence seat: one instance on one device holds it, always with a deadline. */
import type { SeatClaim } from './events.ts';
import { granted, isLatestGrant, isPastDeadline, isWindowOpen, type Lease, released, renewed } from './lease.ts';
import { accept, type EventOf, type Rule, refuse, when } from './rule.ts';

type Acquire = EventOf<'seat.acquire'>;
type Claimed = EventOf<'seat.heartbeat' | 'seat.watch' | 'seat.release'>;

const isRetry = (lease: Lease, { holder, origin }: Acquire): boolean =>
  !lease.released && lease.holder === holder && lease.origin === origin;

const isStale = (lease: Lease, claim: SeatClaim): boolean => !isLatestGrant(lease, claim);

const isTarget = (lease: Lease, { origin }: Acquire): boolean => lease.transferTarget === origin;

function displacedBinding(lease: Lease, event: Acquire): string | null {
  const { bound, full, previousBound, leastRecentlyUsed } = event.bindings;
  if (bound || !isTarget(lease, event)) return null;
  if (previousBound) return lease.origin;
  return full ? leastRecentlyUsed : null;
}

const refuseLongBorrow: Rule<Acquire> = when(
  (_, { borrowSeconds, maxBorrowSeconds }) => borrowSeconds > maxBorrowSeconds,
  refuse('borrow_too_long'),
);

export const acquire: Rule<Acquire>[] = [
  refuseLongBorrow,
  when((_, { tombstoned }) => tombstoned, refuse('lease_stale')),
  when((lease, event) => lease.transferTarget !== null && !isTarget(lease, event), refuse('transfer_target_mismatch')),
  when((lease, { now }) => isWindowOpen(lease, now), refuse('lease_conflict')),
  when(
    (lease, event) => !event.bindings.bound && event.bindings.full && !isTarget(lease, event),
    refuse('binding_limit_reached'),
  ),
  when((_, { now, heldUntil }) => now < heldUntil, refuse('recovery')),
  accept('granted', {
    lease: (lease, event) => granted(lease, event, event.until),
    displaced: displacedBinding,
    enter: 'leased',
  }),
];

/** A retried acquire learns what became of its lease, and never extends it. A lower borrowing limit cannot hide it. */
export const retryWhileLeased: Rule<Acquire>[] = [
  when((lease, event) => isRetry(lease, event) && !isPastDeadline(lease, event.now), accept('unchanged')),
  refuseLongBorrow,
  when(isRetry, refuse('lease_expired')),
];
export const retryOnceStopped: Rule<Acquire>[] = [refuseLongBorrow, when(isRetry, refuse('lease_revoked'))];

const refuseUnlessCurrent = <Event extends Claimed>(): Rule<Event>[] => [
  when(isStale, refuse('lease_stale')),
  when((lease, { now }) => isPastDeadline(lease, now), refuse('lease_expired')),
];

export const heartbeat: Rule<EventOf<'seat.heartbeat'>>[] = [
  ...refuseUnlessCurrent<EventOf<'seat.heartbeat'>>(),
  accept('renewed', { lease: (lease, { now, until }) => renewed(lease, now, until) }),
];

export const watch: Rule<EventOf<'seat.watch'>>[] = [
  ...refuseUnlessCurrent<EventOf<'seat.watch'>>(),
  accept('unchanged'),
];

/** Outside `leased` nothing is renewed. */
export const refuseRenewal = <Event extends Claimed>(): Rule<Event>[] => [
  when((lease, claim) => lease.released || isStale(lease, claim), refuse('lease_stale')),
  refuse('lease_revoked'),
];

export const release = (enter?: 'idle'): Rule<EventOf<'seat.release'>>[] => [
  when(isStale, refuse('lease_stale')),
  accept('released', { lease: (lease, { now }) => released(lease, now), enter }),
];

/** A retried transfer finds its target already seated, and must not unseat it. */
export const transferAlreadyDone: Rule<EventOf<'seat.transfer'>>[] = [
  when((lease, { target, bound }) => bound && lease.origin === target, accept('unchanged')),
];

// The old holder may be offline and still trusts its deadline, so a transfer and a revocation leave that alone.
export const transfer: Rule<EventOf<'seat.transfer'>>[] = [
  accept('transfer_pending', {
    lease: (lease, { target }) => ({ ...lease, transferTarget: target }),
    enter: 'transferPending',
  }),
];

export const revoke = (enter?: 'revoked'): Rule<EventOf<'seat.revoke'>>[] => [
  when(
    (lease, { device }) => lease.origin === null || (device !== undefined && device !== lease.origin),
    accept('unchanged'),
  ),
  accept('revoked', { lease: (lease) => ({ ...lease, revoked: true }), enter }),
];

/** The one rule that shortens a window without its holder's word. A borrower who is offline may run on. */
export const writeOff = (enter?: 'revoked'): Rule<EventOf<'seat.writeOff'>>[] => [
  when((lease) => lease.released, accept('unchanged')),
  accept('revoked', {
    lease: (lease, { until }) => ({ ...lease, revoked: true, expiresAt: Math.min(lease.expiresAt ?? until, until) }),
    enter,
  }),
];
