/**
 * Every decision about one lease row.
 *
 * The promise: two windows are never open at once, and a generation never falls. It holds as long as the caller
 * keeps the row locked from reading it to storing the result, and reads `now` after it has the lock.
 */

import { setup } from 'xstate';
import { stepper } from '../step.ts';
import type { Acceptance, LeaseEvent, RefusalOf } from './events.ts';
import * as key from './key-rules.ts';
import { isLatestGrant, isWindowOpen, LEASE_STATES, type Lease, type LeaseState } from './lease.ts';
import * as lock from './lock-rules.ts';
import { accept, type EventOf, type LeaseContext, type Rule, refuse, when } from './rule.ts';
import * as seat from './seat-rules.ts';

/** A holder under transfer still passes, so that it can save its work. */
const fence: Rule<EventOf<'fence'>>[] = [
  when(
    (lease, claim) => isLatestGrant(lease, claim) && !lease.revoked && isWindowOpen(lease, claim.now),
    accept('unchanged'),
  ),
  refuse('fenced'),
];

export const leaseMachine = setup({ types: {} as { context: LeaseContext; events: LeaseEvent } }).createMachine({
  id: 'lease',
  initial: 'idle',
  // Every context comes from a stored row.
  context: {} as LeaseContext,
  states: {
    idle: {
      on: {
        'seat.transfer': seat.transferAlreadyDone,
        'lock.acquire': lock.acquire,
        'lock.renew': refuse('lost'),
        'lock.release': lock.releaseAgain,
      },
    },
    leased: {
      on: {
        'seat.acquire': seat.retryWhileLeased,
        'seat.heartbeat': seat.heartbeat,
        'seat.watch': seat.watch,
        'seat.release': seat.release('idle'),
        'seat.transfer': seat.transferAlreadyDone,
        'key.checkIn': key.checkIn,
        'key.release': key.release,
        'key.forceRelease': key.forceRelease,
        'lock.acquire': lock.acquire,
        'lock.renew': lock.renew,
        'lock.release': lock.release,
      },
    },
    transferPending: {
      on: { 'seat.acquire': seat.retryOnceStopped, 'seat.revoke': seat.revoke(), 'seat.writeOff': seat.writeOff() },
    },
    revoked: {
      on: { 'seat.acquire': seat.retryOnceStopped },
    },
  },
  // These decide wherever none of the state's own rules fits.
  on: {
    'seat.acquire': seat.acquire,
    'seat.heartbeat': seat.refuseRenewal(),
    'seat.watch': seat.refuseRenewal(),
    'seat.release': seat.release(),
    'seat.transfer': seat.transfer,
    'seat.revoke': seat.revoke('revoked'),
    'seat.writeOff': seat.writeOff('revoked'),
    'key.acquire': key.acquire,
    'key.renew': key.renew,
    'key.checkIn': refuse('not_holder'),
    'key.release': refuse('not_holder'),
    'key.forceRelease': refuse('not_held'),
    fence,
  },
});

export interface Decision<Event extends LeaseEvent> extends LeaseContext {
  /** The row to store. It is the very object that was passed in when nothing changed. */
  readonly lease: Lease;
  readonly accepted?: Acceptance;
  readonly refusal?: RefusalOf<Event>;
}

const step = stepper<LeaseState, LeaseContext, LeaseEvent>(leaseMachine, LEASE_STATES);

export function decide<Event extends LeaseEvent>(lease: Lease, event: Event): Decision<Event> {
  const { value: state, context } = step(lease.state, { lease }, event);
  return (state === lease.state ? context : { ...context, lease: { ...context.lease, state } }) as Decision<Event>;
}
