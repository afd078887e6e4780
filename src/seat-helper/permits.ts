/**
 * The parent's permission to work. A permit is a duration, which the parent counts from before it asked, so it ends
 * there no later than it does here.
 */
import { once } from 'node:events';
import { type Clock, sleep } from '../client/clock.ts';
import { MARGIN_MS } from '../client/deadline.ts';

export const DEFAULT_PERMIT_MS = 1000;
/** A parent that hangs delays a handover by no more than this and the margin. */
export const MAX_PERMIT_MS = 60_000;

export class Permits {
  readonly #clock: Clock;
  /** By the monotonic clock, which may stand still during sleep. That can only put off the release. */
  #stopsByMs = 0;
  #stopped = new AbortController();
  #working = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The seat's `work`. Once `signal` aborts, it ends when the parent has said that it stopped, or must have. */
  async work(signal: AbortSignal): Promise<void> {
    this.#working = true;
    await once(signal, 'abort');
    this.#stopped = new AbortController();
    await sleep(this.#clock, this.#stopsByMs - this.#clock.monotonicMs(), this.#stopped.signal).catch(() => {});
    this.#working = false;
  }

  /** Returns the permit's length, which is 0 for none. As at a lease's end, the parent then has the margin to stop in. */
  grant(wantedMs: number, leaseLeftMs: number): number {
    const permitMs = this.#working ? Math.floor(Math.min(wantedMs, leaseLeftMs, MAX_PERMIT_MS)) : 0;
    if (permitMs > 0) this.#stopsByMs = Math.max(this.#stopsByMs, this.#clock.monotonicMs() + permitMs + MARGIN_MS);
    return permitMs;
  }

  /** The parent has stopped, and gives up every permit that it has had. */
  giveUp(): void {
    this.#stopsByMs = 0;
    this.#stopped.abort();
  }
}
