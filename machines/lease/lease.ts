export const LEASE_STATES = ['idle', 'leased', 'transferPending', 'revoked'] as const;
export type LeaseState = (typeof LEASE_STATES)[number];

/** One lease row: a licence seat, a reservation key or a lock, with its latest grant. Times are epoch milliseconds. */
export interface Lease {
  /** An authorization's id, a reservation key, or a lock's user and name. */
  readonly key: string;
  readonly state: LeaseState;
  /** The fencing token. It never falls. */
  readonly generation: number;
  readonly leaseId: string | null;
  /** A seat's instance (as a hash), a key's lineage, or a lock's random `holder`. */
  readonly holder: string | null;
  /** Where the grant came from: a seat's device (as a hash), or the run that took a key. */
  readonly origin: string | null;
  readonly grantedAt: number | null;
  /** When the holder was last heard from. */
  readonly seenAt: number | null;
  /** Null means no deadline, and never "expired". */
  readonly expiresAt: number | null;
  /** These three are independent: a release keeps the other two, and only a new grant clears them. */
  readonly released: boolean;
  readonly revoked: boolean;
  readonly transferTarget: string | null;
}

export interface Grant {
  readonly leaseId: string;
  readonly holder: string;
  readonly origin: string;
  readonly now: number;
  /** Its token must be above this too, as those of a history that was lost may reach it. */
  readonly floor?: number;
}

/** What a caller says of the latest grant. A part that it leaves out is not compared. */
export interface Claim {
  readonly generation: number;
  readonly leaseId?: string;
  readonly holder?: string;
  readonly origin?: string;
}

/** A row as it is before its first grant. */
export function newLease(key: string): Lease {
  const never = { leaseId: null, holder: null, origin: null, grantedAt: null, seenAt: null, expiresAt: null };
  return { key, state: 'idle', generation: 0, ...never, released: true, revoked: false, transferTarget: null };
}

export function isLatestGrant(lease: Lease, { generation, leaseId, holder, origin }: Claim): boolean {
  return (
    generation === lease.generation &&
    (leaseId ?? lease.leaseId) === lease.leaseId &&
    (holder ?? lease.holder) === lease.holder &&
    (origin ?? lease.origin) === lease.origin
  );
}

export function isPastDeadline(lease: Lease, now: number): boolean {
  return lease.expiresAt !== null && now >= lease.expiresAt;
}

/** While its window is open a holder may trust its permit, so nobody else is granted one. */
export function isWindowOpen(lease: Lease, now: number): boolean {
  return !lease.released && !isPastDeadline(lease, now);
}

export function isHolder(lease: Lease, { holder, now }: Pick<Grant, 'holder' | 'now'>): boolean {
  return lease.holder === holder && isWindowOpen(lease, now);
}

/** A lock's grant has no id and no origin. */
export function granted(
  lease: Lease,
  grant: Pick<Grant, 'holder' | 'now'> & Partial<Grant>,
  expiresAt: number | null,
): Lease {
  const { leaseId = null, holder, origin = null, now, floor = 0 } = grant;
  return {
    ...lease,
    generation: Math.max(lease.generation, floor) + 1,
    leaseId,
    holder,
    origin,
    grantedAt: now,
    seenAt: now,
    expiresAt,
    released: false,
    revoked: false,
    transferTarget: null,
  };
}

/** The holder trusts the deadline that it has, so a renewal never moves it back. */
export function renewed(lease: Lease, now: number, until: number): Lease {
  return { ...lease, seenAt: now, expiresAt: Math.max(lease.expiresAt ?? until, until) };
}

export function released(lease: Lease, now: number): Lease {
  return lease.released ? lease : { ...lease, released: true, expiresAt: Math.min(lease.expiresAt ?? now, now) };
}
