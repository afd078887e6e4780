/**
 * Group commit's scheduler. Requests that arrive while one batch runs make up the next; nothing waits for a batch to
 * fill. It knows nothing of what a request means.
 */
import { FairQueue } from '../basics/fair-queue.ts';
import { Overloaded } from '../basics/refusals.ts';
import { LOCK_WAIT_MS } from './database.ts';
import { isDataFault } from './faults.ts';

/** The result for a request whose row someone else holds. It is tried again shortly, and holds up no other. */
export const LOCKED: unique symbol = Symbol('locked');

/**
 * No timeout frees a backend that is blocked writing to a frozen process. This many seats are read in under 100 KB,
 * which the socket's buffers take whole.
 */
export const MAX_BATCH = 128;
export const MAX_PENDING = 4096;
const DEFAULTS = { maxBatch: MAX_BATCH, maxPending: MAX_PENDING, maxLockWaitMs: LOCK_WAIT_MS };
const LONGEST_PAUSE_MS = 25;
/** One batch runs at a time, which is fastest. One that takes this long may be on a dead connection, and is overtaken. */
export const STALL_MS = 1000;
export const MAX_BATCHES_IN_FLIGHT = 3;
/** Up to this size, a second transaction would cost more than it overlaps. */
const UNSPLIT_BATCH = 32;
/** Urgent requests leave one place in this many to the others, so that those are slowed and never starved. */
const ORDINARY_TURN = 8;
/** Made once, because a stack trace costs more than the rest of a refusal. */
const QUEUE_FULL = new Overloaded('The queue is full');

interface BatcherOptions<Request, Result> {
  /** Serves the requests in one transaction, and gives their results in the same order. */
  run(requests: Request[]): Promise<(Result | typeof LOCKED)[]>;
  readonly maxBatch?: number;
  /** How many requests may wait beyond the next batch. Urgent ones have as many places again. */
  readonly maxPending?: number;
  /** How long a request may go on being `LOCKED`. */
  readonly maxLockWaitMs?: number;
  /** These go first when more wait than a batch holds. */
  isUrgent?(request: Request): boolean;
  /** When more wait than a batch holds, callers take turns. Otherwise requests keep their order of arrival. */
  callerOf?(request: Request): string;
}

interface Entry<Request, Result> {
  readonly request: Request;
  readonly resolve: (result: Result) => void;
  readonly reject: (error: unknown) => void;
  lockedSince?: number;
}

export class Batcher<Request, Result> {
  readonly #options: BatcherOptions<Request, Result> & typeof DEFAULTS;
  /** The next batch at most. Whatever does not fit waits in a backlog, so it is full while a backlog has anything. */
  readonly #queue: Entry<Request, Result>[] = [];
  readonly #urgent: FairQueue<Entry<Request, Result>>;
  readonly #ordinary: FairQueue<Entry<Request, Result>>;
  #pending = 0;
  #turn = 0;
  #running = false;
  #inFlight = 0;
  #overtaken = 0;
  #stall: NodeJS.Timeout | undefined;

  constructor(options: BatcherOptions<Request, Result>) {
    this.#options = { ...DEFAULTS, ...options };
    this.#urgent = new FairQueue(this.#options.maxPending);
    this.#ordinary = new FairQueue(this.#options.maxPending);
  }

  get pending(): number {
    return this.#pending;
  }

  /** How many batches have stalled so far. */
  get overtaken(): number {
    return this.#overtaken;
  }

  submit(request: Request): Promise<Result> {
    this.#pending++;
    return new Promise((resolve, reject) => this.#enqueue({ request, resolve, reject }));
  }

  #enqueue(entry: Entry<Request, Result>): void {
    const { maxBatch, isUrgent, callerOf } = this.#options;
    if (this.#queue.length < maxBatch) {
      this.#queue.push(entry);
    } else {
      const backlog = isUrgent?.(entry.request) ? this.#urgent : this.#ordinary;
      if (!backlog.push(callerOf?.(entry.request) ?? '', entry)) this.#fail(entry, QUEUE_FULL);
    }
    if (this.#running) return;
    this.#running = true;
    // Requests that were read in the same turn of the event loop share the first batch.
    setImmediate(() => this.#drain());
  }

  async #drain(): Promise<void> {
    const overtakenBefore = this.#overtaken;
    while (this.#queue.length > 0) {
      this.#stall = this.#stall?.refresh() ?? setTimeout(() => this.#overtake(), STALL_MS).unref();
      this.#inFlight++;
      await this.#serve(this.#takeBatch());
      this.#inFlight--;
      // The queue now belongs to the loop that overtook this one.
      if (this.#overtaken !== overtakenBefore) return;
    }
    clearTimeout(this.#stall);
    this.#stall = undefined;
    this.#running = false;
  }

  #overtake(): void {
    if (this.#inFlight >= MAX_BATCHES_IN_FLIGHT) {
      this.#stall?.refresh();
      return;
    }
    this.#overtaken++;
    void this.#drain();
  }

  /** A batch takes half of the unanswered requests at most, so that Node serves one half while the database has the other. */
  #takeBatch(): Entry<Request, Result>[] {
    const batch = this.#queue.splice(0, Math.max(Math.ceil(this.#pending / 2), UNSPLIT_BATCH));
    while (this.#queue.length < this.#options.maxBatch) {
      const first = ++this.#turn % ORDINARY_TURN === 0 ? this.#ordinary : this.#urgent;
      const entry = first.shift() ?? this.#urgent.shift() ?? this.#ordinary.shift();
      if (!entry) break;
      this.#queue.push(entry);
    }
    return batch;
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
