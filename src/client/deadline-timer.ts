import type { Clock } from './clock.ts';
import {
  abandoned,
  answered,
  asked,
  type Checkpoint,
  type Deadline,
  type Instant,
  jumped,
  type LeaseTerms,
  type LoanTerms,
  MARGIN_MS,
  observed,
  remainingMs,
  renewInMs,
  resumed,
  UNCONFIRMED,
  withdrawn,
} from './deadline.ts';

/** No event tells of waking from sleep, so the clocks are read this many times in one margin. */
const TICKS_PER_MARGIN = 4;
export const TICK_MS: number = MARGIN_MS / TICKS_PER_MARGIN;

export interface TimerListener {
  /** Whether any time is left may have changed. */
  onTick(): void;
  /** The computer slept, or its clock was set. */
  onJump(): void;
}

/** A deadline, joined to a clock. It ticks, and so keeps the process alive, until it is closed. */
export class DeadlineTimer {
  readonly #clock: Clock;
  readonly #listener: TimerListener;
  #deadline: Deadline;
  #lastRead: Instant | undefined;
  #cancelTick: (() => void) | undefined;
  #closed = false;

  constructor(clock: Clock, listener: TimerListener, marginMs: number = MARGIN_MS) {
    this.#deadline = { ...UNCONFIRMED, marginMs };
    this.#clock = clock;
    this.#listener = listener;
  }

  remainingMs(): number {
    const now = this.#read();
    return remainingMs(this.#deadline, now);
  }

  renewInMs(): number {
    const now = this.#read();
    return renewInMs(this.#deadline, now);
  }

  checkpoint(): Checkpoint {
    const now = this.#read();
    return { wallMs: now.wallMs, leftMs: remainingMs(this.#deadline, now) };
  }

  /** Resumes a loan from an earlier run of the program, before any request has been made. */
  resume(saved: Checkpoint, terms: LoanTerms): void {
    this.#deadline = resumed(saved, terms, this.#read());
    this.#scheduleTick();
  }

  /** Makes one request, and counts the lease in its answer from now. */
  async timeRequest<Lease extends LeaseTerms>(send: () => Promise<Lease>): Promise<Lease> {
    const now = this.#read();
    this.#deadline = asked(this.#deadline, now);
    const request = this.#deadline.latest;
    try {
      const lease = await send();
      this.#deadline = answered(this.#deadline, request, lease);
      return lease;
    } finally {
      this.#deadline = abandoned(this.#deadline, request);
      this.#scheduleTick();
    }
  }

  withdraw(): void {
    this.#deadline = withdrawn(this.#deadline);
  }

  close(): void {
    this.#closed = true;
    this.#cancelTick?.();
    this.withdraw();
  }

  #read(): Instant {
    const now = { monotonicMs: this.#clock.monotonicMs(), wallMs: this.#clock.wallMs() };
    const before = this.#lastRead ?? now;
    this.#lastRead = now;
    this.#deadline = observed(this.#deadline, now);
    if (jumped(this.#deadline, before, now)) this.#listener.onJump();
    return now;
  }

  #scheduleTick(): void {
    this.#cancelTick?.();
    if (this.#closed) return;
    const tickMs = this.#deadline.marginMs / TICKS_PER_MARGIN;
    this.#cancelTick = this.#clock.after(Math.min(this.remainingMs() || tickMs, tickMs), () => {
      this.#scheduleTick();
      this.#listener.onTick();
    });
  }
}
