/** Repeats a seat's or a lock's request without end, for as long as it fails transiently. */
import { retryDelayMs } from './api.ts';
import { type Clock, sleep } from './clock.ts';
import { isTransient, type LeaseholdError } from './errors.ts';

/** A long poll that is answered early, as by a server that is stopping, is not repeated faster than this. */
const MIN_POLL_MS = 1000;
const MAX_RETRY_AFTER_MS = 60_000;

export class Retries {
  readonly #clock: Clock;
  readonly #remainingMs: () => number;

  constructor(clock: Clock, remainingMs: () => number) {
    this.#clock = clock;
    this.#remainingMs = remainingMs;
  }

  async retry<Answer>(
    send: () => Promise<Answer>,
    signal: AbortSignal | undefined,
    report?: (problem: LeaseholdError) => void,
  ): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      signal?.throwIfAborted();
      try {
        return await send();
      } catch (error) {
        if (!isTransient(error)) throw error;
        signal?.throwIfAborted();
        report?.(error);
        // It backs off and obeys `Retry-After`, but not so far as to let a lease run out untried.
        const delayMs = Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS) + retryDelayMs(failures);
        const longestMs = Math.max(this.#remainingMs() / 2 || Infinity, retryDelayMs(1));
        await sleep(this.#clock, Math.min(delayMs, longestMs), signal);
      }
    }
  }

  /** Waits until a poll that began at this monotonic time may be repeated. */
  waitForNextPoll(beganMs: number, signal?: AbortSignal): Promise<void> {
    return sleep(this.#clock, beganMs + MIN_POLL_MS - this.#clock.monotonicMs(), signal);
  }
}
