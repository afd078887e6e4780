/** The topic that stands for all of them, for when it is not known which ones changed. */
export const EVERY_TOPIC = '*';

/** Carries topics to the other processes. */
export interface Relay {
  send(topic: string): void;
  close(): Promise<void>;
}

/** What a relay calls with each topic that another process sent. */
export type Wake = (topic: string) => void;

export interface Listener {
  /** Ends at the first wake-up since the last call, at the timeout, or when the signal is aborted. */
  next(timeoutMs: number, signal: AbortSignal): Promise<void>;
  close(): void;
}

/**
 * Tells long polls, in any process, that something they wait for may have changed.
 *
 * A wake-up is a hint and carries no state: it may be late, repeated or lost, and the poll checks the database.
 */
export class Wakeups {
  readonly #listeners = new Map<string, Set<() => void>>();
  readonly #relays: Relay[] = [];

  /** Call it after the commit. It does no I/O of its own and never fails. */
  publish(topic: string): void {
    this.wake(topic);
    for (const relay of this.#relays) relay.send(topic);
  }

  /** Wakes this process's listeners alone. */
  readonly wake: Wake = (topic) => {
    const groups = topic === EVERY_TOPIC ? this.#listeners.values() : [this.#listeners.get(topic) ?? []];
    for (const group of groups) for (const listener of group) listener();
  };

  relayThrough(relay: Relay): void {
    this.#relays.push(relay);
  }

  subscribe(topics: readonly string[], onWake: () => void): void {
    for (const topic of topics) this.#listeners.set(topic, (this.#listeners.get(topic) ?? new Set()).add(onWake));
  }

  unsubscribe(topics: readonly string[], onWake: () => void): void {
    for (const topic of topics) {
      const listeners = this.#listeners.get(topic);
      if (listeners?.delete(onWake) && listeners.size === 0) this.#listeners.delete(topic);
    }
  }

  /** Listen before checking, so that no change falls between the check and the wait. */
  listen(topics: readonly string[]): Listener {
    let woken = false;
    let endWait: (() => void) | undefined;
    const onWake = (): void => {
      woken = true;
      endWait?.();
    };
    this.subscribe(topics, onWake);

    return {
      next: async (timeoutMs, signal) => {
        if (!woken && !signal.aborted) {
          const timer = setTimeout(onWake, timeoutMs);
          signal.addEventListener('abort', onWake);
          await new Promise<void>((resolve) => {
            endWait = resolve;
          });
          clearTimeout(timer);
          signal.removeEventListener('abort', onWake);
        }
        woken = false;
      },
      close: () => this.unsubscribe(topics, onWake),
    };
  }

  async close(): Promise<void> {
    this.#listeners.clear();
    await Promise.all(this.#relays.splice(0).map((relay) => relay.close()));
  }
}
