/** Everything that the client knows of time. */
export interface Clock {
  /** Never goes back, but may stand still while the computer sleeps. */
  monotonicMs(): number;
  /** Runs on during sleep, but may be wrong, and may be set at any moment. */
  wallMs(): number;
  /** Calls back once, after monotonic time. Returns a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  monotonicMs: () => performance.now(),
  wallMs: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
};

/** Rejects with the signal's reason once that is aborted. */
export async function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  if (delayMs > 0 && !signal?.aborted) {
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        cancel();
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const cancel = clock.after(delayMs, wake);
      signal?.addEventListener('abort', wake);
    });
  }
  signal?.throwIfAborted();
}
