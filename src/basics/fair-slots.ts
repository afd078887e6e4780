import { FairQueue } from './fair-queue.ts';
import { Overloaded } from './refusals.ts';

/** Made once, because a stack trace costs more than the rest of a refusal. */
const NO_SLOT = new Overloaded('No slot came free');

interface SlotOptions {
  readonly slots: number;
  readonly maxWaiting: number;
  readonly maxWaitMs?: number;
  /** Holds a caller back though a slot is free. Call `fill` when the answer changes other than at the end of a task. */
  mayStart?(caller: string): boolean;
}

/** Runs a few tasks at a time. Callers take turns at the slots. */
export class FairSlots {
  readonly #options: SlotOptions;
  readonly #waiting: FairQueue<() => void>;
  #running = 0;

  constructor(options: SlotOptions) {
    this.#options = options;
    this.#waiting = new FairQueue(options.maxWaiting);
  }

  /** Rejects with `Overloaded` when the caller has too many tasks waiting, or this one has waited too long. */
  run<Result>(caller: string, task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const { maxWaitMs } = this.#options;
      const start = (): void => {
        clearTimeout(timer);
        resolve(this.#occupy(task));
      };
      const giveUp = (): void => {
        this.#waiting.remove(caller, start);
        reject(NO_SLOT);
      };
      if (!this.#waiting.push(caller, start)) throw NO_SLOT;
      const timer = maxWaitMs === undefined ? undefined : setTimeout(giveUp, maxWaitMs);
      this.fill();
    });
  }

  fill(): void {
    while (this.#running < this.#options.slots) {
      const start = this.#waiting.shift(this.#options.mayStart);
      if (!start) return;
      start();
    }
  }

  async #occupy<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#running++;
    try {
      return await task();
    } finally {
      this.#running--;
      this.fill();
    }
  }
}
