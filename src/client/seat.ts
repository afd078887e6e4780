/** Runs the program's work while, and only while, a lease can be trusted. The lease is released after the work has stopped. */
import type { Clock } from './clock.ts';
import { LeaseholdError } from './errors.ts';
import type { Lease, LeaseCalls } from './lease-calls.ts';
import { LeaseKeeper } from './lease-keeper.ts';
import type { Loan, LoanOptions } from './loan.ts';

export type SeatStatus =
  /** The seat has been asked for. */
  | { readonly state: 'connecting'; readonly problem?: LeaseholdError }
  /**
   * Another instance holds the seat, or the pool is full. `until` is by this computer's clock, and moves on for as long as
   * the holder renews. With the reason `recovery` no holder is known, and a take-over does not help: the server's database was restored.
   */
  | { readonly state: 'waiting'; readonly until: Date; readonly reason?: 'recovery' }
  | { readonly state: 'held'; readonly generation: number }
  /**
   * The lease cannot be proved or, with the problem `authorization_inactive`, the licence has lapsed and may yet be renewed.
   * The client keeps trying, and keeps the process alive.
   */
  | { readonly state: 'paused'; readonly problem?: LeaseholdError }
  /** Call `holdSeat` again for a new seat. */
  | { readonly state: 'ended'; readonly reason: LeaseholdError | undefined };

/** What a backend needs for a fence check. */
export type Fence = Pick<Lease, 'authorization_id' | 'generation'>;

export interface SeatOptions extends LoanOptions {
  /**
   * The licensed work. It must stop when `signal` aborts, and its promise settles once it has. After a pause it is
   * called again, never twice at once. If it returns unasked, the seat is released.
   */
  readonly work: (signal: AbortSignal, lease: Fence) => Promise<unknown>;
  /** Moves the seat here from another device. Set it only when the customer has asked for that. A pool ignores it. */
  readonly takeOver?: boolean;
  /** Hears of each change of `status`. */
  readonly onStatus?: (status: SeatStatus) => void;
}

/** Two calculations of one deadline differ by the network's delay. */
const SAME_TIME_MS = 1000;
const CLOSED = new LeaseholdError({ error: 'closed', detail: 'The program gave the seat up.' });
const PAUSED = new LeaseholdError({ error: 'paused', detail: 'The lease cannot be proved until the server answers.' });

export class Seat {
  /**
   * Settles after the work has stopped and the lease is released. It resolves to the refusal that ended the seat, or to
   * undefined if the program did. It rejects only with what the work or the store threw.
   */
  readonly ended: Promise<LeaseholdError | undefined>;
  readonly #options: SeatOptions;
  readonly #calls: LeaseCalls;
  readonly #keeper: LeaseKeeper;
  readonly #ending = new AbortController();
  #status: SeatStatus = { state: 'connecting' };
  #workAbort = new AbortController();
  #working: Promise<void> | undefined;
  #fault: { readonly error: unknown } | undefined;

  constructor(calls: LeaseCalls, loan: Loan, clock: Clock, options: SeatOptions) {
    this.#options = options;
    this.#calls = calls;
    this.#workAbort.abort(PAUSED);
    this.#keeper = new LeaseKeeper(calls, loan, clock, {
      onChange: () => this.#startOrPauseWork(),
      onWaiting: (until, reason) => this.#reportWaiting(until, reason),
      onProblem: (problem) => this.#reportProblem(problem),
    });
    this.ended = this.#run();
  }

  get status(): SeatStatus {
    return this.#status;
  }

  /**
   * The signal that the work was last given. It is aborted whenever the seat is not held. Its `reason` is then the refusal,
   * or has the code `paused`, `closed` or `signed_out`.
   */
  get signal(): AbortSignal {
    return this.#workAbort.signal;
  }

  /**
   * The product's features as the lease's proof states them, and none while the seat is not held. A change arrives with the
   * next heartbeat if keys are pinned or the seat is borrowed, and otherwise with the next lease.
   */
  get features(): readonly string[] {
    return (this.check() && this.#keeper.lease()?.features) || [];
  }

  /** How much longer the work may go on if the lease is never renewed. It is 0 while the seat is not held. */
  get remainingMs(): number {
    return this.check() ? this.#keeper.remainingMs() : 0;
  }

  /** By this computer's clock. Undefined unless the seat is held, and borrowed. */
  get borrowedUntil(): Date | undefined {
    return this.check() ? this.#keeper.borrowedUntil() : undefined;
  }

  /** Whether licensed work may be done now. It reads the clocks, so it is right even before any timer has fired. */
  check(): boolean {
    this.#startOrPauseWork();
    return !this.signal.aborted;
  }

  /** Asks the device that this seat is waiting for to hand over. */
  async takeOver(): Promise<void> {
    await this.#calls.transfer({ attempts: 3, signal: this.#ending.signal });
  }

  /** Stops the work and releases the seat, unless it is borrowed. The work itself must return instead of awaiting this. */
  close(reason: LeaseholdError = CLOSED): Promise<LeaseholdError | undefined> {
    this.#end(reason);
    return this.ended;
  }

  async #run(): Promise<LeaseholdError | undefined> {
    await this.#keeper.run(this.#options.takeOver ?? false, this.#ending.signal).catch((error: unknown) => {
      if (error instanceof LeaseholdError) this.#end(error);
      else this.#fail(error);
    });
    await this.#working;
    await this.#keeper.finish().catch((error: unknown) => this.#fail(error));
    const cause: LeaseholdError = this.#ending.signal.reason;
    const reason = cause === CLOSED ? undefined : cause;
    this.#report({ state: 'ended', reason });
    if (this.#fault) throw this.#fault.error;
    return reason;
  }

  #startOrPauseWork(): void {
    if (this.#ending.signal.aborted) return;
    const lease = this.#keeper.lease();
    if (!lease && !this.signal.aborted) {
      this.#report({ state: 'paused' });
      this.#workAbort.abort(PAUSED);
    } else if (lease && !this.#working) {
      this.#workAbort = new AbortController();
      this.#report({ state: 'held', generation: lease.generation });
      this.#working = this.#work(this.signal, lease);
    }
  }

  async #work(signal: AbortSignal, { authorization_id, generation }: Fence): Promise<void> {
    try {
      // The work may call back into the seat, which must by then know that it is running.
      await Promise.resolve();
      signal.throwIfAborted();
      await this.#options.work(signal, { authorization_id, generation });
      if (!signal.aborted) this.#end(CLOSED);
    } catch (error) {
      const stoppedAsAsked =
        signal.aborted && (error === signal.reason || (error instanceof Error && error.name === 'AbortError'));
      if (!stoppedAsAsked) this.#fail(error);
    }
    this.#working = undefined;
    this.#startOrPauseWork();
  }

  #end(reason: LeaseholdError): void {
    this.#ending.abort(reason);
    this.#workAbort.abort(reason);
  }

  #fail(error: unknown): void {
    this.#fault ??= { error };
    this.#end(CLOSED);
  }

  #reportWaiting(until: Date, reason?: 'recovery'): void {
    const status = this.#status;
    const known = status.state === 'waiting' && status.reason === reason;
    if (known && Math.abs(status.until.getTime() - until.getTime()) < SAME_TIME_MS) return;
    this.#report({ state: 'waiting', until, ...(reason && { reason }) });
  }

  /** While the seat is held, network trouble is not reported. */
  #reportProblem(problem: LeaseholdError): void {
    const status = this.#status;
    if (status.state === 'held' || ('problem' in status && status.problem?.message === problem.message)) return;
    this.#report({ state: status.state === 'paused' ? 'paused' : 'connecting', problem });
  }

  #report(status: SeatStatus): void {
    this.#status = status;
    // In a microtask of its own, so that a listener can neither interrupt nor break them.
    queueMicrotask(() => this.#options.onStatus?.(status));
  }
}
