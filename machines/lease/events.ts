import type { Claim, Grant } from './lease.ts';

/** What a seat's holder shows to prove that the latest lease is its own. */
export interface SeatClaim extends Grant {
  readonly generation: number;
}

export interface BindingFacts {
  /** Whether the asking device is bound. */
  readonly bound: boolean;
  /** This and the rest are known only for a device that is not. */
  readonly full: boolean;
  /** Whether the device of the latest lease is still bound. */
  readonly previousBound: boolean;
  readonly leastRecentlyUsed: string | null;
}

/** A borrowed seat is an ordinary lease with a long first window. Both are 0 where none is asked for or allowed. */
export interface Borrowing {
  readonly borrowSeconds: number;
  readonly maxBorrowSeconds: number;
}

/** After a recovery, a holder that the database has forgotten may be running until `heldUntil`. */
export interface Hold {
  readonly heldUntil: number;
}

/** `until` is the deadline on offer: now plus the TTL or the time borrowed, cut at the authorization's own end. */
export type SeatEvent =
  | ({ type: 'seat.acquire'; until: number; tombstoned: boolean; bindings: BindingFacts } & Borrowing & Grant & Hold)
  | ({ type: 'seat.heartbeat'; until: number } & SeatClaim)
  | ({ type: 'seat.watch' } & SeatClaim)
  | ({ type: 'seat.release' } & SeatClaim)
  | { type: 'seat.transfer'; target: string; bound: boolean }
  /** With a `device`, only that device's lease is revoked. */
  | { type: 'seat.revoke'; device?: string }
  /** No ordinary lease lasts beyond `until`. */
  | { type: 'seat.writeOff'; until: number };

export interface KeyTerm {
  readonly ttlMs: number | null;
  /** The space's limit on the whole life of a lease, or null where leases do not expire. */
  readonly maxTtlMs: number | null;
}

/** What lies around a key's row, for the lineage that asks for it. */
export interface KeyFacts {
  readonly closed: boolean;
  /** What the last holder left behind has not been cleaned up yet. */
  readonly cleaning: boolean;
  /** The lineage has another run in the queue. */
  readonly waitsElsewhere: boolean;
  /** Another lineage's job may still be at work on the key. */
  readonly jobUnfinished: boolean;
  /** The former holder's command may still be running. */
  readonly stopping: boolean;
  /** An earlier waiter wants the key. */
  readonly queued: boolean;
}

export type KeyEvent =
  | ({ type: 'key.acquire' } & Grant & Hold & KeyTerm & KeyFacts)
  | ({ type: 'key.renew'; holder: string; now: number } & KeyTerm)
  | { type: 'key.checkIn'; holder: string; now: number }
  | { type: 'key.release'; holder: string; now: number }
  | { type: 'key.forceRelease'; expectedRun: string | null; jobUnfinished: boolean; now: number };

/** What a lock's holder shows to prove that the latest grant is its own. */
interface LockClaim {
  readonly holder: string;
  readonly generation: number;
  readonly now: number;
}

/** `floor` lies under the new token, and `queued` says that another is next. */
export type LockEvent =
  | ({ type: 'lock.acquire'; holder: string; now: number; until: number; floor: number; queued: boolean } & Hold)
  | ({ type: 'lock.renew'; until: number } & LockClaim)
  | ({ type: 'lock.release' } & LockClaim);

/** Time and everything that lies outside the row arrive as facts on the event. */
export type LeaseEvent = SeatEvent | KeyEvent | LockEvent | ({ type: 'fence'; now: number } & Claim);

export type Acceptance = 'granted' | 'renewed' | 'released' | 'transfer_pending' | 'revoked' | 'seen' | 'unchanged';

export type SeatRefusal =
  | 'lease_stale'
  | 'lease_revoked'
  | 'lease_expired'
  | 'lease_conflict'
  | 'recovery'
  | 'transfer_target_mismatch'
  | 'binding_limit_reached'
  | 'borrow_too_long';

export type KeyRefusal =
  | 'held'
  | 'queued'
  | 'recovery'
  | 'closed'
  | 'would_deadlock'
  | 'not_held'
  | 'not_holder'
  | 'holder_changed'
  | 'job_unfinished'
  | 'draining'
  | 'cleaning'
  | 'ttl_too_long'
  | 'no_expiry';

export type RefusalOf<Event extends LeaseEvent> = Event extends SeatEvent
  ? SeatRefusal
  : Event extends KeyEvent
    ? KeyRefusal
    : Event extends { type: 'lock.acquire' }
      ? 'held' | 'queued' | 'recovering'
      : Event extends LockEvent
        ? 'lost'
        : 'fenced';
