/** Gets a lease and keeps it, through outages and sleep, until the server refuses. It knows nothing of the program's work. */
import { retryDelayMs } from './api.ts';
import { type Clock, sleep } from './clock.ts';
import type { Checkpoint } from './deadline.ts';
import { DeadlineTimer, TICK_MS } from './deadline-timer.ts';
import { hasCode, isFinalRefusal, LeaseholdError } from './errors.ts';
import { type Claim, type Lease, type LeaseCalls, ONCE } from './lease-calls.ts';
import type { Loan } from './loan.ts';
import { Retries } from './retries.ts';

/** How often a program whose licence has lapsed asks whether it has been renewed. */
const RENEWAL_POLL_MS = 30_000;

export interface KeeperListener {
  /** `lease()` may have changed. */
  onChange(): void;
  onWaiting(until: Date, reason?: 'recovery'): void;
  onProblem(problem: LeaseholdError): void;
}

export class LeaseKeeper {
  readonly #calls: LeaseCalls;
  readonly #loan: Loan;
  readonly #clock: Clock;
  readonly #listener: KeeperListener;
  readonly #timer: DeadlineTimer;
  readonly #retries: Retries;
  #lease: Lease | undefined;
  #lastInstanceId: string | undefined;
  /** It has run on a licence that is no trial, so a lapse only pauses it. */
  #awaitsRenewal = false;
  /** Aborting it sends the next heartbeat at once. */
  #heartbeatWait = new AbortController();
  #end: { readonly refusal: LeaseholdError } | { readonly checkpoint: Checkpoint } | undefined;

  constructor(calls: LeaseCalls, loan: Loan, clock: Clock, listener: KeeperListener) {
    this.#calls = calls;
    this.#loan = loan;
    this.#clock = clock;
    this.#listener = listener;
    this.#timer = new DeadlineTimer(clock, {
      onTick: () => listener.onChange(),
      onJump: () => this.#heartbeatWait.abort(),
    });
    this.#retries = new Retries(clock, () => this.#timer.remainingMs());
  }

  /** The lease, until its deadline. */
  lease(): Lease | undefined {
    return this.#timer.remainingMs() > 0 ? this.#lease : undefined;
  }

  remainingMs(): number {
    return this.#timer.remainingMs();
  }

  borrowedUntil(): Date | undefined {
    return this.lease()?.borrowed ? new Date(this.#clock.wallMs() + this.#timer.remainingMs()) : undefined;
  }

  /** Rejects with the refusal that ended it, or with the signal's reason. */
  async run(takeOver: boolean, signal: AbortSignal): Promise<never> {
    const { pooled } = this.#calls;
    try {
      await this.#resumeLoan(signal);
      if (takeOver && !pooled && !this.#lease) await this.#retry(() => this.#calls.transfer({ signal }), signal);
      // Only the first acquire waits its turn. One who finds their own seat taken after a lapse has lost it.
      for (let mayWait = true; ; mayWait = pooled) {
        try {
          await this.#keep(this.#lease ?? (await this.#acquire(mayWait, signal)), signal);
        } catch (error) {
          if (this.#awaitsRenewal && hasCode(error, 'authorization_inactive') && error.body.reason === 'expired') {
            await this.#pauseForRenewal(error, signal);
            continue;
          }
          // `lease_expired` alone says that nobody else has had the seat or asked for it. A pool has other seats.
          if (!hasCode(error, 'lease_expired') && !(pooled && hasCode(error, 'lease_stale'))) throw error;
          this.#lease = undefined;
          this.#timer.withdraw();
          this.#listener.onChange();
          await this.#loan.forget();
        }
      }
    } catch (error) {
      const refused = error instanceof LeaseholdError && error !== signal.reason;
      this.#end = refused ? { refusal: error } : { checkpoint: this.#timer.checkpoint() };
      this.#timer.close();
      throw error;
    }
  }

  /** Releases the lease, unless it is a loan that is still valid. If the server cannot be told, it runs out by itself. */
  async finish(): Promise<void> {
    const [loan, lease, end] = [this.#loan, this.#lease, this.#end];
    try {
      if (!loan.stored) await this.#release();
      else if (end && 'checkpoint' in end) await loan.save(end.checkpoint);
      else if (!lease && isFinalRefusal(end?.refusal)) await loan.forget();
      else await loan.release(lease);
    } catch (error) {
      if (!(error instanceof LeaseholdError)) throw error;
    } finally {
      await loan.close();
    }
  }

  async #pauseForRenewal(lapse: LeaseholdError, signal: AbortSignal): Promise<void> {
    this.#timer.withdraw();
    this.#listener.onChange();
    this.#listener.onProblem(lapse);
    await this.#loan.save(this.#timer.checkpoint());
    await sleep(this.#clock, RENEWAL_POLL_MS, signal);
  }

  /** A lease whose proof was rejected is granted all the same, and would keep the seat from others. */
  async #release(): Promise<void> {
    const rejected = this.#end && 'refusal' in this.#end && hasCode(this.#end.refusal, 'invalid_proof');
    if (this.#lease) await this.#calls.release(this.#lease);
    else if (rejected && this.#lastInstanceId) await this.#calls.releaseByInstance(this.#lastInstanceId);
  }

  /** A stored loan that cannot be trusted is checked with the server. If it is over, the seat starts as any other does. */
  async #resumeLoan(signal: AbortSignal): Promise<void> {
    for (let busy = await this.#loan.open(); busy; busy = await this.#loan.open()) {
      this.#listener.onWaiting(new Date(busy.busyUntilWallMs || this.#clock.wallMs()));
      await this.#retries.waitForNextPoll(this.#clock.monotonicMs(), signal);
    }
    const { stored } = this.#loan;
    if (!stored) return;
    this.#lease = await this.#calls.readLoan(stored.instance_id, stored.proof);
    const covered = !this.#lease || (await this.#calls.coversThisBuild(this.#lease));
    if (this.#lease && covered) this.#timer.resume(stored, this.#lease);
    await this.#loan.save(this.#timer.checkpoint());
    this.#awaitsRenewal = this.lease() !== undefined && !this.#lease?.trial;
    if (this.lease()) return;
    try {
      if (!stored.returned && covered) return void (await this.#acquire(false, signal));
    } catch (error) {
      if (!isFinalRefusal(error)) throw error;
    }
    const lease = this.#lease;
    if (lease || stored.returned) await this.#retry(() => this.#loan.release(lease, { ...ONCE, signal }), signal);
    else await this.#loan.forget();
    this.#lease = undefined;
  }

  async #acquire(mayWait: boolean, signal: AbortSignal): Promise<Lease> {
    const request = await this.#loan.acquireRequest();
    this.#lastInstanceId = request.instance_id;
    // The first try does not wait, so that the program learns at once until when the seat is held.
    for (let waiting = false; ; waiting = true) {
      const began = this.#clock.monotonicMs();
      const send = waiting ? () => this.#calls.acquireWhenFree(request, signal) : () => this.#calls.acquire(request);
      try {
        return await this.#accept(await this.#retry(() => this.#timer.timeRequest(send), signal));
      } catch (error) {
        const isTooLong = hasCode(error, 'invalid_request') && error.body.reason === 'borrow_too_long';
        if (isTooLong && this.#loan.deferToHeartbeat()) return this.#acquire(mayWait, signal);
        // A recovery's hold is nobody's lease, so it is waited out even by one whose own lease has lapsed.
        if (!hasCode(error, 'lease_conflict') || !(mayWait || error.body.reason === 'recovery')) throw error;
        const { retry_after = '', server_time = '', reason } = error.body;
        const until = new Date(this.#clock.wallMs() + Date.parse(retry_after) - Date.parse(server_time));
        this.#listener.onWaiting(until, reason === 'recovery' ? reason : undefined);
        if (waiting) await this.#retries.waitForNextPoll(began, signal);
      }
    }
  }

  async #accept(lease: Lease): Promise<Lease> {
    this.#lease = lease;
    this.#awaitsRenewal = !lease.trial;
    await this.#loan.granted(lease, this.#timer.checkpoint());
    return lease;
  }

  async #keep(lease: Lease, signal: AbortSignal): Promise<never> {
    signal.throwIfAborted();
    this.#listener.onChange();
    const keeping = new AbortController();
    const stop = (): void => {
      keeping.abort(signal.reason);
      this.#heartbeatWait.abort(signal.reason);
    };
    signal.addEventListener('abort', stop);
    try {
      const loops = [this.#renew(lease, keeping.signal), this.#watch(lease, keeping.signal)];
      return await Promise.race(
        lease.borrowed || this.#loan.offlineSeconds ? [...loops, this.#saveCheckpoints(keeping.signal)] : loops,
      );
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
    }
  }

  async #renew(first: Lease, keeping: AbortSignal): Promise<never> {
    for (let lease = first, delayMs = this.#timer.renewInMs(); ; ) {
      keeping.throwIfAborted();
      this.#heartbeatWait = new AbortController();
      const { signal } = this.#heartbeatWait;
      try {
        await sleep(this.#clock, delayMs, signal);
        const send = (): Promise<Lease> => this.#calls.heartbeat(lease, signal, this.#loan.offlineSeconds);
        lease = await this.#retry(() => this.#timer.timeRequest(send), signal);
        keeping.throwIfAborted();
        await this.#accept(lease);
        this.#listener.onChange();
        // In an authorization's last moments every answer is already due for renewal.
        delayMs = signal.aborted ? 0 : Math.max(this.#timer.renewInMs(), retryDelayMs(1));
      } catch (error) {
        if (error !== signal.reason) throw error;
        delayMs = 0;
      }
    }
  }

  /** Only its refusals matter. A proxy that cuts long polls short is not reported to the customer. */
  async #watch(claim: Claim, signal: AbortSignal): Promise<never> {
    for (;;) {
      const began = this.#clock.monotonicMs();
      await this.#retries.retry(() => this.#calls.watch(claim, signal), signal);
      await this.#retries.waitForNextPoll(began, signal);
    }
  }

  /** The next run must know how late it has been, even if this one crashes. */
  async #saveCheckpoints(signal: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(this.#clock, TICK_MS, signal);
      await this.#loan.saveIfDue(this.#timer.checkpoint());
    }
  }

  #retry<Answer>(send: () => Promise<Answer>, signal: AbortSignal): Promise<Answer> {
    return this.#retries.retry(send, signal, (problem) => this.#listener.onProblem(problem));
  }
}
