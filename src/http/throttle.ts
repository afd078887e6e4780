/**
 * Lets a few callbacks run in each turn of the event loop, in order, and keeps the rest for later turns.
 *
 * A batch of heartbeats needs about three turns, so it is quick only while turns are short.
 */
export class Throttle {
  readonly #perTurn: number;
  readonly #maxWaiting: number;
  readonly #waiting: (() => void)[] = [];
  #started = 0;

  constructor({ perTurn, maxWaiting }: { perTurn: number; maxWaiting: number }) {
    this.#perTurn = perTurn;
    this.#maxWaiting = maxWaiting;
  }

  /** False when too many are waiting, and the work will not run. */
  run(work: () => void): boolean {
    if (this.#started < this.#perTurn) this.#start(work);
    else if (this.#waiting.length < this.#maxWaiting) this.#waiting.push(work);
    else return false;
    return true;
  }

  #start(work: () => void): void {
    if (this.#started++ === 0) setImmediate(() => this.#nextTurn());
    work();
  }

  #nextTurn(): void {
    this.#started = 0;
    for (const work of this.#waiting.splice(0, this.#perTurn)) this.#start(work);
  }
}
