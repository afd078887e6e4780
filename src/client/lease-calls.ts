/** The lease calls as they go over the wire. Only this file knows what kind of seat is asked for, and how it is proved. */
import { randomBytes } from 'node:crypto';
import type { Api, CallOptions } from './api.ts';
import type { Clock } from './clock.ts';
import type { LeaseTerms } from './deadline.ts';
import { hasCode, LeaseholdError, networkError } from './errors.ts';
import type { Attested, Proofs } from './proofs.ts';

/** Which seat: one of the customer's own, or any of a pool's. Whatever `findLicense` gives will do. */
export type SeatName = { readonly authorization_id: string } | { readonly pool_id: string };

export interface Device {
  readonly device_id: string;
  readonly device_name: string | undefined;
}

/** What all of one client's seats share. */
export interface Connection {
  readonly api: Api;
  readonly clock: Clock;
  readonly proofs: Proofs;
  device(): Promise<Device>;
}

/** What shows that this instance is the holder. */
export interface Claim {
  readonly authorization_id: string;
  readonly instance_id: string;
  readonly lease_id: string;
  readonly generation: number;
}

export interface Lease extends Claim, Attested, LeaseTerms {
  readonly proof: string;
  /** Its window is longer than a heartbeat would make it. */
  readonly borrowed: boolean;
}

export interface Wish {
  readonly instance_id: string;
  readonly borrow_seconds?: number;
}

interface Answer extends LeaseTerms, Pick<Claim, 'lease_id' | 'generation'> {
  readonly lease_ttl_seconds: number;
  readonly proof?: string;
}

const WAIT_SECONDS = 25;
/** Short enough for several tries within the shortest lease. */
const ANSWER_TIMEOUT_MS = 10_000;
const POLL_TIMEOUT_MS = WAIT_SECONDS * 1000 + ANSWER_TIMEOUT_MS;
/** A release is a courtesy, and someone may be waiting for the program to quit. */
const RELEASE = { attempts: 3, timeoutMs: 2000 };

export function newInstanceId(): string {
  return randomBytes(32).toString('base64url');
}

export const idOf = (seat: SeatName): string => ('pool_id' in seat ? seat.pool_id : seat.authorization_id);

function claimOf({ authorization_id, instance_id, lease_id, generation }: Claim): Claim {
  return { authorization_id, instance_id, lease_id, generation };
}

export class LeaseCalls {
  readonly seat: SeatName;
  readonly #connection: Connection;
  readonly #authorizationId: string | undefined;

  constructor(connection: Connection, seat: SeatName) {
    this.#connection = connection;
    this.#authorizationId = 'pool_id' in seat ? undefined : seat.authorization_id;
    this.seat = 'pool_id' in seat ? { pool_id: seat.pool_id } : { authorization_id: seat.authorization_id };
  }

  get pooled(): boolean {
    return 'pool_id' in this.seat;
  }

  /** It cannot be aborted: a lease that was granted unheard could not be released. */
  acquire(wish: Wish): Promise<Lease> {
    return this.#proved('acquire', { ...this.seat, ...wish });
  }

  acquireWhenFree(wish: Wish, signal: AbortSignal): Promise<Lease> {
    const fields = { ...this.seat, ...wish, wait_seconds: WAIT_SECONDS };
    return this.#proved('acquire', fields, { signal, timeoutMs: POLL_TIMEOUT_MS });
  }

  /** The server is spared a signature that would be neither checked nor stored. */
  async heartbeat(lease: Lease, signal: AbortSignal): Promise<Lease> {
    if (this.#connection.proofs.pinned || lease.borrowed) return this.#proved('heartbeat', claimOf(lease), { signal });
    const { server_time, expires_at, heartbeat_after_seconds } = await this.#ask('heartbeat', claimOf(lease), {
      signal,
    });
    return { ...lease, server_time, expires_at, heartbeat_after_seconds };
  }

  watch(claim: Claim, signal: AbortSignal): Promise<object> {
    const fields = { ...claimOf(claim), wait_seconds: WAIT_SECONDS };
    return this.#post('watch', fields, { signal, timeoutMs: POLL_TIMEOUT_MS });
  }

  release(claim: Claim): Promise<object> {
    return this.#post('release', claimOf(claim), RELEASE);
  }

  /** For an instance whose lease is not known. A repeated acquire tells it. */
  async releaseUnheard(instance_id: string): Promise<object> {
    const answer = await this.#ask('acquire', { ...this.seat, instance_id }, RELEASE);
    return this.release({ authorization_id: idOf(this.seat), ...answer, instance_id });
  }

  async transfer(options: CallOptions): Promise<object> {
    if (!this.pooled) return this.#post('transfer', this.seat, options);
    const detail = "No member of a pool can take another's seat.";
    throw new LeaseholdError({ error: 'unsupported_authorization_type', detail });
  }

  /** The loan of a stored proof, if the proof holds. It makes no request. */
  async recall(instance_id: string, proof: string): Promise<Lease | undefined> {
    try {
      return { ...(await this.#read(proof, instance_id)), heartbeat_after_seconds: 0, borrowed: true };
    } catch (error) {
      if (hasCode(error, 'invalid_proof')) return undefined;
      throw error;
    }
  }

  async #proved(action: string, fields: Wish, options?: CallOptions): Promise<Lease> {
    const { proofs, clock } = this.#connection;
    const challenge = await proofs.challenge(clock.wallMs());
    const answer = await this.#ask(action, { ...fields, ...challenge }, options);
    const lease = await this.#read(answer.proof ?? '', fields.instance_id, challenge.nonce);
    const borrowed = Date.parse(lease.expires_at) - Date.parse(lease.server_time) > answer.lease_ttl_seconds * 1000;
    return { ...lease, heartbeat_after_seconds: answer.heartbeat_after_seconds, borrowed };
  }

  async #read(proof: string, instance_id: string, nonce?: string): Promise<Attested & Claim & { proof: string }> {
    const { device_id } = await this.#connection.device();
    const expected = { instance_id, device_id, nonce, authorization_id: this.#authorizationId };
    return { ...(await this.#connection.proofs.read(proof, expected)), instance_id, proof };
  }

  /** Other services say `code: 0` and `success` too. A portal that does is an outage, and must not read as a bad proof. */
  async #ask(action: string, fields: object, options?: CallOptions): Promise<Answer> {
    const answer = await this.#post<Answer | undefined>(action, fields, options);
    if (answer?.lease_id && answer.heartbeat_after_seconds > 0) return answer;
    throw networkError('Something answered, but not with a lease.');
  }

  async #post<Data>(action: string, fields: object, options: CallOptions = {}): Promise<Data> {
    const body = { ...(await this.#connection.device()), ...fields };
    return this.#connection.api.call('POST', `/auth/leases/${action}`, {
      attempts: 1,
      timeoutMs: ANSWER_TIMEOUT_MS,
      ...options,
      body,
    });
  }
}
