/** One lock during one batch. It puts each request to the lease machine, and keeps the row that results. */
import { isWindowOpen, type Lease } from '../../machines/lease/lease.ts';
import { decide } from '../../machines/lease/machine.ts';
import { type Outcome, refuse } from '../basics/refusals.ts';
import { rfc3339 } from '../basics/time.ts';
import type { Clock } from '../db/continuity.ts';
import { MAX_POLL_SECONDS } from '../wakeups/long-poll.ts';
import {
  type AcquireRequest,
  type ClaimRequest,
  DEFAULT_TTL_SECONDS,
  type Grant,
  type ObserveRequest,
  type Sighting,
} from './requests.ts';
import type { LockRow } from './rows.ts';
import { listed, otherServers, type WaitingServer } from './servers.ts';

const OBSERVED_MS = MAX_POLL_SECONDS * 1000;
const CAUSES = {
  held: {},
  queued: { reason: 'queued', detail: 'The lock is free, but others have been waiting for it.' },
  recovering: {
    reason: 'recovery',
    detail: 'The database was recovered, so no lock is granted until any that it has forgotten must have ended.',
  },
};

export class Lock {
  readonly read: LockRow;
  /** The very object that was read, until something changes. */
  row: LockRow;
  /** The server other than this one whose first waiter came earliest. */
  readonly nextServer: WaitingServer | undefined;
  readonly #clock: Clock;
  readonly #serverId: string;

  constructor(row: LockRow, clock: Clock, serverId: string) {
    this.read = row;
    this.row = row;
    this.#clock = clock;
    this.#serverId = serverId;
    this.nextServer = row.waiting.length > 0 ? otherServers(row.waiting, serverId, clock.now)[0] : undefined;
  }

  get isHeld(): boolean {
    return isWindowOpen(this.row.lease, this.#clock.now);
  }

  /** `queued` says that someone else is due the lock first. */
  acquire({ body }: AcquireRequest, queued: boolean): Outcome<Grant> {
    const { now, floor, heldUntil } = this.#clock;
    const ttlMs = (body.ttl_seconds ?? DEFAULT_TTL_SECONDS) * 1000;
    const { lease, accepted, refusal } = decide(this.row.lease, {
      type: 'lock.acquire',
      holder: body.holder,
      now,
      until: now + ttlMs,
      floor,
      heldUntil,
      queued,
    });
    if (refusal) {
      const times = { server_time: rfc3339(now), retry_after: rfc3339(this.#changesAt()) };
      return refuse('lock_held', { ...times, ...CAUSES[refusal] });
    }
    if (accepted === 'granted') this.row = { ...this.row, lease, ttlMs, value: body.value ?? null };
    return this.#grant(lease);
  }

  renewOrRelease({ kind, body: { holder, token } }: ClaimRequest): Outcome<Grant> {
    const { now } = this.#clock;
    const until = now + this.row.ttlMs;
    const { lease, refusal } = decide(this.row.lease, { type: `lock.${kind}`, holder, generation: token, now, until });
    if (refusal) return refuse('lock_lost');
    if (lease !== this.row.lease) this.row = { ...this.row, lease };
    return this.#grant(lease);
  }

  check(token: number): boolean {
    return !decide(this.row.lease, { type: 'fence', generation: token, now: this.#clock.now }).refusal;
  }

  /** An observer that is going to wait says so in the row. A lock that nobody observes then costs no wake-ups. */
  observe({ body }: ObserveRequest): Sighting {
    const [sighting, { now }] = [this.sighting(), this.#clock];
    const willWait = body.wait_seconds && sighting.token === (body.token ?? null);
    if (willWait && (this.row.observedUntil ?? 0) < now + OBSERVED_MS / 2) {
      this.row = { ...this.row, observedUntil: now + OBSERVED_MS };
    }
    return sighting;
  }

  sighting(): Sighting {
    const { lease, value } = this.row;
    const changesInMs = this.#changesAt() - this.#clock.now || Number.POSITIVE_INFINITY;
    const holder = this.isHeld ? { token: lease.generation, value } : { token: null, value: null };
    return { key: lease.key, changesInMs, ...holder };
  }

  /** Lists this server with its first waiter's ticket, or takes it off the list. */
  list(ticket: number | undefined): void {
    const waiting = listed(this.row.waiting, this.#serverId, ticket, this.#clock.now);
    if (waiting !== this.row.waiting) this.row = { ...this.row, waiting };
  }

  #changesAt(): number {
    const { now, heldUntil } = this.#clock;
    if (this.isHeld) return this.row.lease.expiresAt ?? now;
    return now < heldUntil ? heldUntil : (this.nextServer?.until ?? now);
  }

  #grant({ generation, expiresAt }: Lease): Grant {
    const { now } = this.#clock;
    return { token: generation, server_time: rfc3339(now), expires_at: rfc3339(expiresAt ?? now) };
  }
}
