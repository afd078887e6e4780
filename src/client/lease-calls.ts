/** The lease calls as they go over the wire. Only this file knows what kind of seat is asked for, and how its proof is asked for. */

import { randomBytes } from 'node:crypto';
import type { Api, CallOptions } from './api.ts';
import type { Clock } from './clock.ts';
import type { LeaseTerms } from './deadline.ts';
import { hasCode, LeaseholdError, networkError } from './errors.ts';
import type { Challenge, Proofs, ProvedLease } from './proofs.ts';
import type { AnswerOf, BodyOf } from './routes.ts';
import { covers } from './updates.ts';

/** Which seat: one of the customer's own, or any of a pool's. Whatever `findLicense` gives will do. */
export type SeatName = Required<Pick<AcquireBody, 'authorization_id'> | Pick<AcquireBody, 'pool_id'>>;

type AcquireBody = BodyOf<'POST /auth/leases/acquire'>;
type Answer = AnswerOf<'POST /auth/leases/acquire'>;
export type Device = Pick<AcquireBody, 'device_id' | 'device_name' | 'built_at'>;
export type AcquireRequest = Pick<AcquireBody, 'instance_id' | 'borrow_seconds' | 'wait_seconds'>;

/** What all of one client's seats share. */
export interface SeatContext {
  readonly api: Api;
  readonly clock: Clock;
  readonly proofs: Proofs;
  device(): Promise<Device>;
}

/** What shows that this instance is the holder. */
export type Claim = Omit<BodyOf<'POST /auth/leases/release'>, 'device_id'>;

export interface Lease extends Pick<Claim, 'instance_id'>, ProvedLease, LeaseTerms {
  readonly proof: string;
  /** Its window is longer than a heartbeat would make it. */
  readonly borrowed: boolean;
}

const WAIT_SECONDS = 25;
/** Short enough for several tries within the shortest lease. */
const ANSWER_TIMEOUT_MS = 10_000;
export const ONCE = { attempts: 1, timeoutMs: ANSWER_TIMEOUT_MS };
const LONG_POLL = { attempts: 1, timeoutMs: WAIT_SECONDS * 1000 + ANSWER_TIMEOUT_MS };
/** A lease that is not released runs out anyway, and someone may be waiting for the program to quit. */
const RELEASE = { attempts: 3, timeoutMs: 2000 };

export function newInstanceId(): string {
  return randomBytes(32).toString('base64url');
}

export const idOf = (seat: SeatName): string => ('pool_id' in seat ? seat.pool_id : seat.authorization_id);

/** Other services say `code: 0` and `success` too. A portal that does is an outage, and must not read as a bad proof. */
function expectLease(answer: Answer | undefined): Answer {
  if (answer?.lease_id && answer.heartbeat_after_seconds > 0) return answer;
  throw networkError('Something answered, but not with a lease.');
}

export class LeaseCalls {
  readonly seat: SeatName;
  readonly #context: SeatContext;
  readonly #authorizationId: string | undefined;

  constructor(context: SeatContext, seat: SeatName) {
    this.#context = context;
    this.#authorizationId = 'pool_id' in seat ? undefined : seat.authorization_id;
    this.seat = 'pool_id' in seat ? { pool_id: seat.pool_id } : { authorization_id: seat.authorization_id };
  }

  get pooled(): boolean {
    return 'pool_id' in this.seat;
  }

  /** It cannot be aborted: a lease whose answer was dropped could not be released. */
  acquire(request: AcquireRequest): Promise<Lease> {
    return this.#withProof(request, (challenge) => this.#sendAcquire(request, ONCE, challenge));
  }

  acquireWhenFree(request: AcquireRequest, signal: AbortSignal): Promise<Lease> {
    return this.#withProof(request, (challenge) =>
      this.#sendAcquire({ ...request, wait_seconds: WAIT_SECONDS }, { ...LONG_POLL, signal }, challenge),
    );
  }

  /** It asks for no proof that would be neither checked nor stored. */
  async heartbeat(lease: Lease, signal: AbortSignal, borrow_seconds?: number): Promise<Lease> {
    const { api, proofs } = this.#context;
    const send = async (challenge?: Challenge): Promise<Answer> => {
      const body = { ...(await this.#claimBody(lease)), ...challenge, borrow_seconds };
      return expectLease(await api.call('POST /auth/leases/heartbeat', { body, ...ONCE, signal }));
    };
    if (proofs.pinned || lease.borrowed || borrow_seconds) return this.#withProof(lease, send);
    const { server_time, expires_at, heartbeat_after_seconds } = await send();
    return { ...lease, server_time, expires_at, heartbeat_after_seconds };
  }

  async watch(claim: Claim, signal: AbortSignal): Promise<object> {
    return this.#context.api.call('POST /auth/leases/watch', {
      body: { ...(await this.#claimBody(claim)), wait_seconds: WAIT_SECONDS },
      ...LONG_POLL,
      untilRefused: true,
      signal,
    });
  }

  async release(claim: Claim, options: CallOptions = RELEASE): Promise<object> {
    return this.#context.api.call('POST /auth/leases/release', { body: await this.#claimBody(claim), ...options });
  }

  /** For an instance whose lease is not known. A repeated acquire answers with it. */
  async releaseByInstance(instance_id: string, options: CallOptions = RELEASE): Promise<object> {
    const answer = await this.#sendAcquire({ instance_id }, options);
    return this.release({ authorization_id: idOf(this.seat), ...answer, instance_id }, options);
  }

  async transfer(options: CallOptions): Promise<object> {
    const { api, device } = this.#context;
    if (!('pool_id' in this.seat)) {
      return api.call('POST /auth/leases/transfer', {
        body: { ...(await device()), ...this.seat },
        ...ONCE,
        ...options,
      });
    }
    const detail = "No member of a pool can take another's seat.";
    throw new LeaseholdError({ error: 'unsupported_authorization_type', detail });
  }

  /** A later build finds the loan that an earlier one took. */
  async coversThisBuild(lease: Lease): Promise<boolean> {
    return covers(lease, (await this.#context.device()).built_at);
  }

  /** The loan of a stored proof, if the proof holds. It makes no request. */
  async readLoan(instance_id: string, proof: string): Promise<Lease | undefined> {
    try {
      return { ...(await this.#read(proof, instance_id)), heartbeat_after_seconds: 0, borrowed: true };
    } catch (error) {
      if (hasCode(error, 'invalid_proof')) return undefined;
      throw error;
    }
  }

  async #withProof({ instance_id }: AcquireRequest, send: (challenge: Challenge) => Promise<Answer>): Promise<Lease> {
    const { proofs, clock } = this.#context;
    const challenge = await proofs.challenge(clock.wallMs());
    const answer = await send(challenge);
    const lease = await this.#read(answer.proof ?? '', instance_id, challenge.nonce);
    const borrowed = Date.parse(lease.expires_at) - Date.parse(lease.server_time) > answer.lease_ttl_seconds * 1000;
    return { ...lease, heartbeat_after_seconds: answer.heartbeat_after_seconds, borrowed };
  }

  async #read(proof: string, instance_id: string, nonce?: string): Promise<ProvedLease & Claim & { proof: string }> {
    const { device_id } = await this.#context.device();
    const expected = { instance_id, device_id, nonce, authorization_id: this.#authorizationId };
    return { ...(await this.#context.proofs.read(proof, expected)), instance_id, proof };
  }

  async #sendAcquire(request: AcquireRequest, options: CallOptions, challenge?: Challenge): Promise<Answer> {
    const { api, device } = this.#context;
    const body = { ...(await device()), ...this.seat, ...request, ...challenge };
    return expectLease(await api.call('POST /auth/leases/acquire', { body, ...options }));
  }

  async #claimBody({ authorization_id, instance_id, lease_id, generation }: Claim): Promise<Claim & Device> {
    const { device_id } = await this.#context.device();
    return { device_id, authorization_id, instance_id, lease_id, generation };
  }
}
