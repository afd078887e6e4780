/**
 * Group commit's scheduler. Requests that arrive while one batch runs make up the next; nothing waits for a batch to
 * fill. It knows nothing of what a request means.
 */
import { Overloaded } from '../refusals.ts';
import { isDataFault } from './faults.ts';

/** The result for a request whose row someone else holds. It is tried again shortly, and holds up no other. */
export const LOCKED: unique symbol = Symbol('locked');

const LONGEST_PAUSE_MS = 25;

export interface BatcherOptions<Request, Result> {
  /** Serves the requests in one transaction, and gives their results in the same order. */
  run(requests: Request[]): Promise<(Result | typeof LOCKED)[]>;
  readonly maxBatch: number;
  /** How many requests may be unanswered at once. */
  readonly maxPending: number;
  readonly maxLockWaitMs: number;
}

interface Entry<Request, Result> {
  readonly request: Request;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
  lockedSince?: number;
}

export class Batcher<Request, Result> {
  readonly #options: BatcherOptions<Request, Result>;
  readonly #queue: Entry<Request, Result>[] = [];
  #pending = 0;
  #running = false;

  constructor(options: BatcherOptions<Request, Result>) {
    this.#options = options;
  }

  get pending(): number {
    return this.#pending;
  }

  submit(request: Request): Promise<Result> {
    if (this.#pending >= this.#options.maxPending) return Promise.reject(new Overloaded('The queue is full'));
    this.#pending++;
    return new Promise((resolve, reject) => this.#enqueue({ request, resolve, reject }));
  }

  #enqueue(entry: Entry<Request, Result>): void {
    this.#queue.push(entry);
    if (this.#running) return;
    this.#running = true;
    // Requests that were read in the same turn of the event loop share the first batch.
    setImmediate(async () => {
      while (this.#queue.length > 0) await this.#serve(this.#queue.splice(0, this.#options.maxBatch));
      this.#running = false;
    });
  }

  async #serve(batch: Entry<Request, Result>[]): Promise<void> {
    try {
      const results = await this.#options.run(batch.map((entry) => entry.request));
      // Answering waits a turn, so that the database works on the next batch meanwhile.
      setImmediate(() => {
        for (const [index, entry] of batch.entries()) this.#answer(entry, results[index] as Result | typeof LOCKED);
      });
    } catch (error) {
      if (batch.length > 1 && isDataFault(error)) {
        // Nothing was committed. Halving finds the culprit and lets the rest through.
        await this.#serve(batch.slice(0, batch.length >> 1));
        await this.#serve(batch.slice(batch.length >> 1));
      } else {
        for (const entry of batch) this.#fail(entry, error);
      }
    }
  }

  #answer(entry: Entry<Request, Result>, result: Result | typeof LOCKED): void {
    if (result !== LOCKED) {
      this.#pending--;
      entry.resolve(result);
      return;
    }
    entry.lockedSince ??= performance.now();
    const waitedMs = performance.now() - entry.lockedSince;
    if (waitedMs >= this.#options.maxLockWaitMs) this.#fail(entry, new Overloaded('A row stayed locked'));
    else setTimeout(() => this.#enqueue(entry), Math.min(waitedMs / 2, LONGEST_PAUSE_MS));
  }

  #fail(entry: Entry<Request, Result>, error: unknown): void {
    this.#pending--;
    entry.reject(error);
  }
}
