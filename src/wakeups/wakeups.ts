/**
 * Tells waiters that something they care about may have changed.
 *
 * A wake-up is a hint and carries no state: it may be late, repeated or lost, and the waiter looks at the database.
 */
export class Wakeups {
  readonly #listeners = new Map<string, Set<() => void>>();

  /** Call it after the commit. */
  publish(topic: string): void {
    for (const listener of this.#listeners.get(topic) ?? []) listener();
  }

  /** Subscribe before looking, so that no change falls between the look and the wait. */
  subscribe(topics: readonly string[]): Subscription {
    let woken = false;
    let endWait: (() => void) | undefined;
    const listener = (): void => {
      woken = true;
      endWait?.();
    };
    for (const topic of topics) this.#listeners.set(topic, (this.#listeners.get(topic) ?? new Set()).add(listener));

    return {
      next: async (timeoutMs, signal) => {
        if (!woken && !signal.aborted) {
          const timer = setTimeout(listener, timeoutMs);
          signal.addEventListener('abort', listener);
          await new Promise<void>((resolve) => {
            endWait = resolve;
          });
          clearTimeout(timer);
          signal.removeEventListener('abort', listener);
        }
        woken = false;
      },
      close: () => {
        for (const topic of topics) {
          const listeners = this.#listeners.get(topic);
          if (listeners?.delete(listener) && listeners.size === 0) this.#listeners.delete(topic);
        }
      },
    };
  }

  async close(): Promise<void> {
    this.#listeners.clear();
  }
}

export interface Subscription {
  /** Ends at the first wake-up since the last call, at the timeout, or when the signal is aborted. */
  next(timeoutMs: number, signal: AbortSignal): Promise<void>;
  close(): void;
}
