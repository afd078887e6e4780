import { FairQueue } from '../basics/fair-queue.ts';

/**
 * Lets a few callbacks run in each turn of the event loop, and keeps the rest for later turns, fairly between callers.
 *
 * A batch of heartbeats needs about three turns, so it is quick only while turns are short.
 */
export class Throttle {
  readonly #perTurn: number;
  readonly #waiting: FairQueue<() => void>;
  #started = 0;

  constructor({ perTurn, maxWaiting }: { perTurn: number; maxWaiting: number }) {
    this.#perTurn = perTurn;
    this.#waiting = new FairQueue(maxWaiting);
  }

  /** False when the caller has too many waiting, and the work will not run. */
  run(caller: string, work: () => void): boolean {
    if (this.#started >= this.#perTurn) return this.#waiting.push(caller, work);
    this.#start(work);
    return true;
  }

  #start(work: () => void): void {
    if (this.#started++ === 0) setImmediate(() => this.#nextTurn());
    work();
  }

  #nextTurn(): void {
    this.#started = 0;
    while (this.#started < this.#perTurn) {
      const work = this.#waiting.shift();
      if (!work) return;
      this.#start(work);
    }
  }
}

// One for the process, as the event loop is.
const refusals = new Throttle({ perTurn: 32, maxWaiting: 16_384 });

/** Callers that retry at once would otherwise fill every turn with their own refusals. */
export function refuseInTurn(send: () => void): void {
  if (!refusals.run('', send)) send();
}
