/** The lease calls as they go over the wire. Only this file knows what kind of seat is asked for. */
import { randomBytes } from 'node:crypto';
import type { Api, CallOptions } from './api.ts';
import type { LeaseTerms } from './deadline.ts';

/** Which seat. An entitlement will do. */
export interface SeatName {
  readonly authorization_id: string;
}

export interface Device {
  readonly device_id: string;
  readonly device_name: string | undefined;
}

export interface Lease extends LeaseTerms {
  readonly lease_id: string;
  readonly generation: number;
}

/** What proves that this instance is the holder. */
export interface Claim {
  readonly instance_id: string;
  readonly lease_id: string;
  readonly generation: number;
}

const WAIT_SECONDS = 25;
/** Short enough for several tries within the shortest lease. */
const ANSWER_TIMEOUT_MS = 10_000;
/** A release is a courtesy, and someone may be waiting for the program to quit. */
const RELEASE = { attempts: 3, timeoutMs: 2000 };

export function newInstanceId(): string {
  return randomBytes(32).toString('base64url');
}

export class LeaseCalls {
  readonly #api: Api;
  readonly #seat: SeatName;
  readonly #device: () => Promise<Device>;

  constructor(api: Api, { authorization_id }: SeatName, device: () => Promise<Device>) {
    this.#api = api;
    this.#seat = { authorization_id };
    this.#device = device;
  }

  /** It cannot be aborted: a lease that was granted unheard could not be released. */
  acquire(instance_id: string): Promise<Lease> {
    return this.#post('acquire', { instance_id });
  }

  acquireWhenFree(instance_id: string, signal: AbortSignal): Promise<Lease> {
    return this.#poll('acquire', { instance_id }, signal);
  }

  heartbeat(claim: Claim, signal: AbortSignal): Promise<Lease> {
    return this.#post('heartbeat', claim, { signal });
  }

  watch(claim: Claim, signal: AbortSignal): Promise<Lease> {
    return this.#poll('watch', claim, signal);
  }

  release(claim: Claim): Promise<object> {
    return this.#post('release', claim, RELEASE);
  }

  transfer(options: CallOptions): Promise<object> {
    return this.#post('transfer', {}, options);
  }

  #poll(action: string, fields: object, signal: AbortSignal): Promise<Lease> {
    const timeoutMs = WAIT_SECONDS * 1000 + ANSWER_TIMEOUT_MS;
    return this.#post(action, { ...fields, wait_seconds: WAIT_SECONDS }, { signal, timeoutMs });
  }

  async #post<Data>(action: string, fields: object, options: CallOptions = {}): Promise<Data> {
    const body = { ...this.#seat, ...(await this.#device()), ...fields };
    return this.#api.call('POST', `/auth/leases/${action}`, {
      attempts: 1,
      timeoutMs: ANSWER_TIMEOUT_MS,
      ...options,
      body,
    });
  }
}
