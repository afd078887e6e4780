/**
 * What a store keeps of a borrowed seat. Only the process that has the loan's lock uses or changes it.
 *
 * The store is written first: the instance before the acquire, so that after a crash the seat can still be released, and "no time
 * left" before the release, so that a seat which may have been returned is not used.
 */
import type { CallOptions } from './api.ts';
import type { Checkpoint } from './deadline.ts';
import { isFinalRefusal } from './errors.ts';
import {
  type AcquireRequest,
  type Claim,
  idOf,
  type Lease,
  type LeaseCalls,
  newInstanceId,
  type SeatName,
} from './lease-calls.ts';
import type { Unlock } from './process-lock.ts';
import type { LoanStore } from './store.ts';

export interface StoredLoan extends Checkpoint {
  readonly seat: SeatName;
  readonly instance_id: string;
  /** Empty until the acquire has been answered. */
  readonly proof: string;
  /** A release may have been sent. A server that has gone back in time might still confirm the loan, so it is never resumed. */
  readonly returned?: boolean;
}

/** After a crash, the clock can be set back this far unnoticed. */
const CHECKPOINT_MS = 60_000;
const NO_TIME: Checkpoint = { wallMs: 0, leftMs: 0 };

/** Nothing, if it is damaged. */
function parse(text: string): StoredLoan[] {
  try {
    const { seat, instance_id, proof, wallMs, leftMs, returned } = JSON.parse(text.trim());
    const texts = [idOf(seat), instance_id, proof].every((each) => typeof each === 'string');
    if (!texts || ![wallMs, leftMs].every(Number.isFinite)) return [];
    return [{ seat, instance_id, proof, wallMs, leftMs, returned: returned === true }];
  } catch {
    return [];
  }
}

export async function readLoans(store: LoanStore | undefined): Promise<StoredLoan[]> {
  return ((await store?.readAll()) ?? []).flatMap(parse);
}

export interface LoanOptions {
  /**
   * Borrows the seat for this long, so that it works offline and across restarts. Closing it then keeps the loan. Over the
   * product's limit, the seat ends with `invalid_request`, whose `body.reason` is `borrow_too_long`.
   */
  readonly borrowSeconds?: number;
  /**
   * The same, but each heartbeat renews the loan, so the program runs and starts through an outage of this length. If the
   * licence's `max_borrow_seconds` is less, that is used.
   */
  readonly offlineSeconds?: number;
}

export class Loan {
  readonly offlineSeconds: number | undefined;
  readonly #calls: LeaseCalls;
  readonly #store: LoanStore | undefined;
  readonly #name: string;
  /** Asked for until it has been granted once. Unless heartbeats renew it, a loan that runs out is not taken again unasked. */
  #seconds: number | undefined;
  #stored: StoredLoan | undefined;
  #unlock: Unlock | undefined;
  #writing: Promise<void> | undefined;

  constructor(calls: LeaseCalls, store: LoanStore | undefined, { borrowSeconds, offlineSeconds }: LoanOptions = {}) {
    const seconds = borrowSeconds ?? offlineSeconds;
    if (seconds !== undefined && !store)
      throw new TypeError('borrowSeconds and offlineSeconds need a store that has `loans`');
    this.offlineSeconds = offlineSeconds;
    this.#calls = calls;
    this.#store = store;
    this.#name = idOf(calls.seat);
    this.#seconds = seconds;
  }

  get stored(): StoredLoan | undefined {
    return this.#stored;
  }

  /** Takes the lock if there is a loan, or is to be one. If another process has it, resolves to that loan's end. */
  async open(): Promise<{ readonly busyUntilWallMs: number } | undefined> {
    const seen = await this.#read();
    if (!seen && this.#seconds === undefined) return undefined;
    this.#unlock = await this.#store?.lock(this.#name);
    if (!this.#unlock) return { busyUntilWallMs: seen ? seen.wallMs + seen.leftMs : 0 };
    this.#stored = await this.#read();
    return undefined;
  }

  async close(): Promise<void> {
    await this.#writing?.catch(() => {});
    await this.#unlock?.();
  }

  /** What to acquire with: the stored instance, or else a new one. */
  async acquireRequest(): Promise<AcquireRequest> {
    const instance_id = this.#stored?.instance_id ?? newInstanceId();
    if (!this.#stored && this.#seconds !== undefined) {
      await this.#write({ seat: this.#calls.seat, instance_id, proof: '', ...NO_TIME });
    }
    return { instance_id, borrow_seconds: this.#seconds };
  }

  /** If `offlineSeconds` is over the limit, the next acquire takes an ordinary lease, and a heartbeat borrows what is allowed. */
  deferToHeartbeat(): boolean {
    if (this.#seconds === undefined || this.#seconds !== this.offlineSeconds) return false;
    this.#seconds = undefined;
    return true;
  }

  /** In its last moments a heartbeat makes a loan an ordinary lease, which is not stored. */
  async granted({ instance_id, proof, borrowed }: Lease, checkpoint: Checkpoint): Promise<void> {
    this.#seconds = this.offlineSeconds;
    if (!borrowed) return this.forget();
    if (this.#stored || this.offlineSeconds)
      await this.#write({ seat: this.#calls.seat, instance_id, proof, ...checkpoint });
  }

  async save(checkpoint: Checkpoint): Promise<void> {
    if (this.#stored) await this.#write({ ...this.#stored, ...checkpoint });
  }

  async saveIfDue(now: Checkpoint): Promise<void> {
    const { wallMs, leftMs } = this.#stored ?? NO_TIME;
    if (leftMs > 0 && (now.leftMs === 0 || now.wallMs - wallMs >= CHECKPOINT_MS)) await this.save(now);
  }

  async forget(): Promise<void> {
    if (this.#stored) await this.#write(undefined);
  }

  /** If the server cannot be told it rejects, and the loan stays stored, unusable, until a later release gets through. */
  async release(claim: Claim | undefined, options?: CallOptions): Promise<void> {
    if (!this.#stored) return;
    const { instance_id } = this.#stored;
    await this.#write({ ...this.#stored, ...NO_TIME, returned: true });
    try {
      await (claim ? this.#calls.release(claim, options) : this.#calls.releaseByInstance(instance_id, options));
    } catch (error) {
      if (!isFinalRefusal(error)) throw error;
    }
    await this.forget();
  }

  async #read(): Promise<StoredLoan | undefined> {
    return (await readLoans(this.#store)).find(({ seat }) => idOf(seat) === this.#name);
  }

  /** One at a time, so that an older record never lands on a newer. */
  #write(loan: StoredLoan | undefined): Promise<void> {
    this.#stored = loan;
    const write = async (): Promise<void> => this.#store?.write(this.#name, loan && JSON.stringify(loan));
    this.#writing = this.#writing?.then(write, write) ?? write();
    return this.#writing;
  }
}
