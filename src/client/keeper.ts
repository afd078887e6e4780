/** Gets a lease and keeps it, through outages and sleep, until the server refuses. It knows nothing of the host's work. */
import { retryDelayMs } from './api.ts';
import { type Clock, sleep } from './clock.ts';
import { hasCode, isTransient, LeaseholdError } from './errors.ts';
import { type Claim, type LeaseCalls, newInstanceId } from './lease-calls.ts';
import { Permit } from './permit.ts';

/** A long poll that is answered early, as by a server that is stopping, is not repeated faster than this. */
const MIN_POLL_MS = 1000;

export interface KeeperListener {
  /** `generation()` may have changed. */
  onChange(): void;
  onWaiting(until: Date): void;
  onProblem(problem: LeaseholdError): void;
}

export class Keeper {
  readonly #calls: LeaseCalls;
  readonly #clock: Clock;
  readonly #listener: KeeperListener;
  readonly #permit: Permit;
  #claim: Claim | undefined;
  /** Aborting it cuts short whatever stands before the next heartbeat. */
  #round = new AbortController();

  constructor(calls: LeaseCalls, clock: Clock, listener: KeeperListener) {
    this.#calls = calls;
    this.#clock = clock;
    this.#listener = listener;
    this.#permit = new Permit(clock, { onTick: () => listener.onChange(), onJump: () => this.#round.abort() });
  }

  /** The lease's fencing token, for as long as its deadline can be proved. */
  generation(): number | undefined {
    return this.#permit.remainingMs() > 0 ? this.#claim?.generation : undefined;
  }

  /** Rejects with the refusal that ended it, or with the signal's reason. */
  async run(takeOver: boolean, signal: AbortSignal): Promise<never> {
    try {
      if (takeOver) await this.#persist(() => this.#calls.transfer({ signal }), signal);
      // Only the first acquire waits its turn. One who finds the seat taken after a lapse has lost it.
      for (let mayWait = true; ; mayWait = false) {
        try {
          this.#claim = await this.#acquire(mayWait, signal);
          this.#listener.onChange();
          await this.#keep(this.#claim, signal);
        } catch (error) {
          // Of all refusals, this one alone says that nobody else has had the seat or asked for it.
          if (!hasCode(error, 'lease_expired')) throw error;
          this.#claim = undefined;
          this.#permit.withdraw();
          this.#listener.onChange();
        }
      }
    } finally {
      this.#permit.close();
    }
  }

  /** If the server cannot be told, or refuses, the lease runs out by itself. */
  async release(): Promise<void> {
    try {
      if (this.#claim) await this.#calls.release(this.#claim);
    } catch (error) {
      if (!(error instanceof LeaseholdError)) throw error;
    }
  }

  async #acquire(mayWait: boolean, signal: AbortSignal): Promise<Claim> {
    const instance_id = newInstanceId();
    // The first try does not wait, so that the host hears at once until when the seat is held.
    for (let waiting = false; ; waiting = true) {
      const began = this.#clock.monotonicMs();
      const send = waiting
        ? () => this.#calls.acquireWhenFree(instance_id, signal)
        : () => this.#calls.acquire(instance_id);
      try {
        const { lease_id, generation } = await this.#persist(() => this.#permit.prove(send), signal);
        return { instance_id, lease_id, generation };
      } catch (error) {
        if (!mayWait || !hasCode(error, 'lease_conflict')) throw error;
        const { retry_after = '', server_time = '' } = error.body;
        this.#listener.onWaiting(new Date(this.#clock.wallMs() + Date.parse(retry_after) - Date.parse(server_time)));
        if (waiting) await this.#pace(began, signal);
      }
    }
  }

  async #keep(claim: Claim, signal: AbortSignal): Promise<never> {
    signal.throwIfAborted();
    const keeping = new AbortController();
    const stop = (): void => {
      keeping.abort(signal.reason);
      this.#round.abort(signal.reason);
    };
    signal.addEventListener('abort', stop);
    try {
      return await Promise.race([this.#renew(claim, keeping.signal), this.#watch(claim, keeping.signal)]);
    } finally {
      signal.removeEventListener('abort', stop);
      stop();
    }
  }

  async #renew(claim: Claim, keeping: AbortSignal): Promise<never> {
    for (let delayMs = this.#permit.renewInMs(); ; ) {
      keeping.throwIfAborted();
      this.#round = new AbortController();
      const { signal } = this.#round;
      try {
        await sleep(this.#clock, delayMs, signal);
        await this.#persist(() => this.#permit.prove(() => this.#calls.heartbeat(claim, signal)), signal);
        this.#listener.onChange();
        // In an authorization's last moments every answer is already due for renewal.
        delayMs = signal.aborted ? 0 : Math.max(this.#permit.renewInMs(), retryDelayMs(1));
      } catch (error) {
        if (error !== signal.reason) throw error;
        delayMs = 0;
      }
    }
  }

  /** Only its refusals matter. A proxy that cuts long polls short is no problem for the customer to hear of. */
  async #watch(claim: Claim, signal: AbortSignal): Promise<never> {
    for (;;) {
      const began = this.#clock.monotonicMs();
      await this.#persist(
        () => this.#calls.watch(claim, signal),
        signal,
        () => {},
      );
      await this.#pace(began, signal);
    }
  }

  #pace(began: number, signal: AbortSignal): Promise<void> {
    return sleep(this.#clock, began + MIN_POLL_MS - this.#clock.monotonicMs(), signal);
  }

  async #persist<Answer>(
    send: () => Promise<Answer>,
    signal: AbortSignal,
    report = (problem: LeaseholdError): void => this.#listener.onProblem(problem),
  ): Promise<Answer> {
    for (let failures = 1; ; failures++) {
      signal.throwIfAborted();
      try {
        return await send();
      } catch (error) {
        if (!isTransient(error)) throw error;
        signal.throwIfAborted();
        report(error);
        await sleep(this.#clock, retryDelayMs(failures), signal);
      }
    }
  }
}
