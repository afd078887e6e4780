/**
 * Lets a few tasks run in each turn of the event loop, in order, and keeps the rest for later turns.
 *
 * A batch of heartbeats needs about three turns, so it is quick only while turns are short.
 */
export class Line {
  readonly #perTurn: number;
  readonly #maxWaiting: number;
  readonly #waiting: (() => void)[] = [];
  #started = 0;

  constructor({ perTurn, maxWaiting }: { perTurn: number; maxWaiting: number }) {
    this.#perTurn = perTurn;
    this.#maxWaiting = maxWaiting;
  }

  /** False when the line is full, and the task will not run. */
  join(task: () => void): boolean {
    if (this.#started < this.#perTurn) this.#start(task);
    else if (this.#waiting.length < this.#maxWaiting) this.#waiting.push(task);
    else return false;
    return true;
  }

  #start(task: () => void): void {
    if (this.#started++ === 0) setImmediate(() => this.#nextTurn());
    task();
  }

  #nextTurn(): void {
    this.#started = 0;
    for (const task of this.#waiting.splice(0, this.#perTurn)) this.#start(task);
  }
}
