/** One server's waiters for one lock, in their order of arrival. It holds calls, and nothing about the lock. */
import type { Waiter } from './waiter.ts';

/** A holder that asks again within this time after its call has ended keeps its place. */
const PLACE_KEPT_MS = 2000;
/** For this long a server may hand the lock on among its own waiters, since a wake-up elsewhere takes as long. */
const TURN_MS = 25;

/** One holder's place. A retry may give it a second call. */
interface Place {
  readonly holder: string;
  readonly ticket: number;
  readonly waiters: Set<Waiter>;
  keptUntil: number;
}

export class Queue {
  readonly #places = new Map<string, Place>();
  #turnEndsAt = 0;

  get hasTurn(): boolean {
    return performance.now() < this.#turnEndsAt;
  }

  /** Called at each grant to a waiter. */
  takeTurn(): void {
    if (!this.hasTurn) this.#turnEndsAt = performance.now() + TURN_MS;
  }

  /** Returns the function by which the waiter leaves. */
  join(waiter: Waiter, ticket: number): (wasGranted: boolean) => void {
    const { holder } = waiter.body;
    const place = this.#places.get(holder) ?? { holder, ticket, waiters: new Set(), keptUntil: 0 };
    this.#places.set(holder, place);
    place.waiters.add(waiter);
    return (wasGranted) => {
      place.waiters.delete(waiter);
      place.keptUntil = performance.now() + PLACE_KEPT_MS;
      if (wasGranted && place.waiters.size === 0) this.#places.delete(holder);
    };
  }

  /** The first waiter whose caller is still there, apart from those in `answered`. */
  first(answered?: ReadonlySet<Waiter>): { waiter: Waiter; ticket: number } | undefined {
    for (const { waiters, ticket } of this.#places.values()) {
      for (const waiter of waiters) if (!waiter.call.hasEnded() && !answered?.has(waiter)) return { waiter, ticket };
    }
    return undefined;
  }

  /** Drops the places that nobody has come back to, and says whether any is left. */
  prune(): boolean {
    const now = performance.now();
    for (const { holder, waiters, keptUntil } of this.#places.values()) {
      if (waiters.size === 0 && keptUntil <= now) this.#places.delete(holder);
    }
    return this.#places.size > 0;
  }
}
