/** The leases of one `leasehold run`, from their grant to their release. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api, CallOptions } from '../../client/api.ts';
import { isTransient, LeaseholdError } from '../../client/errors.ts';
import { type JobSummary, Jobs } from '../../client/jobs.ts';
import { type CheckIn, Reservations, type Run } from '../../client/reservations.ts';
import { keysAskedFor, keysTaken, keysToRelease } from './nesting.ts';
import { notice } from './notice.ts';

const CHECK_IN_SECONDS = 5;
/** How much of `reclaim_after` a command may use. The rest is for a KILL to take effect. */
const RECLAIM_SHARE = 0.9;
const RETRY_MS = 1000;
const KEYS_IN_RUN = 1000;
/** About a quarter of an hour. */
const OUTAGE_ATTEMPTS = 240;

/** The time by which the command must have ended, whether or not the server can be reached. */
export interface Limit {
  /** A reading of `performance.now()`. */
  readonly at: number;
  /** The whole time that was allowed, of which the grace may take only a part. */
  readonly spanMs: number;
  readonly cause: string;
}

function expiryOf({ leases, lease_context }: Run): Limit | undefined {
  const ends = leases.flatMap(({ until }) => (until ? Date.parse(until) : []));
  if (ends.length === 0) return undefined;
  const spanMs = Math.min(...ends) - Date.parse(lease_context.at);
  return { at: performance.now() + spanMs, spanMs, cause: "The lease is about to reach its space's time limit." };
}

export class HeldLeases {
  readonly #api: Api;
  readonly #run: Run;
  readonly #reservations: Reservations;
  readonly #watching = new AbortController();
  readonly #expiry: Limit | undefined;
  #reclaim: Limit | undefined;
  #lostKey: string | undefined;

  constructor(api: Api, run: Run) {
    this.#api = api;
    this.#run = run;
    this.#reservations = new Reservations(api);
    this.#expiry = expiryOf(run);
  }

  /** Says that a command is about to start, so that from now on its keys drain if they are lost. */
  begin(stopSeconds: number, signal: AbortSignal): Promise<string | undefined> {
    return this.#checkIn({ stop_seconds: stopSeconds }, { signal, attempts: OUTAGE_ATTEMPTS });
  }

  /** The earlier of a space's time limit and a bed's `reclaim_after`. Each check-in moves the second on. */
  limit(): Limit | undefined {
    return [this.#expiry, this.#reclaim].flatMap((limit) => limit ?? []).sort((a, b) => a.at - b.at)[0];
  }

  /** Checks in until `stopWatching`. Resolves, to the cause, if a lease is lost. */
  watch(onAnswer: () => void): Promise<string> {
    const { signal } = this.#watching;
    return new Promise((resolve) => {
      this.#watchServer(signal, onAnswer).then(
        resolve,
        (error) => signal.aborted || resolve(`A check-in failed: ${error.message}`),
      );
    });
  }

  stopWatching(): void {
    this.#watching.abort();
  }

  /** A job may be submitted while another is awaited, so this looks again until it finds none. */
  async awaitJobs(signal: AbortSignal): Promise<void> {
    for (let job = await this.#unfinishedJob(signal); job; job = await this.#unfinishedJob(signal)) {
      notice(`Waiting for job ${job.job_id} (${job.status}). Interrupt to release without waiting.`);
      const { status } = await new Jobs(this.#api).wait(job.job_id, { signal });
      notice(`Job ${job.job_id} ended: ${status}.`);
    }
  }

  /** Says that the command has stopped, and releases. Resolves to the cause if a lease was lost. */
  async release(signal: AbortSignal): Promise<string | undefined> {
    this.stopWatching();
    const options = { signal, attempts: OUTAGE_ATTEMPTS };
    for (;;) {
      const held = await this.#askHeld({ stop_seconds: 0 }, options);
      const keys = keysToRelease(this.#run, held.keys);
      try {
        for (let start = 0; start < keys.length; start += KEYS_IN_RUN) {
          await this.#reservations.release(this.#run, keys.slice(start, start + KEYS_IN_RUN), options);
        }
        return this.#loss(held.keys);
      } catch (error) {
        // A key was taken away between the two calls.
        if (!(error instanceof LeaseholdError && error.body.reason === 'not_holder')) throw error;
      }
    }
  }

  /** The reason that was given, if a lease was lost to a force release. */
  async whyTakenBack(): Promise<string | undefined> {
    if (!this.#lostKey) return undefined;
    const { entries } = await this.#api.call('GET /leases/history', { query: { key: this.#lostKey } });
    return entries.find(({ previous_run }) => previous_run === this.#run.run_id)?.reason ?? undefined;
  }

  async #unfinishedJob(signal: AbortSignal): Promise<JobSummary | undefined> {
    const { run_id, predecessor } = this.#run;
    const own = keysTaken(this.#run);
    const request = { query: { run_id, unfinished: true }, signal, attempts: OUTAGE_ATTEMPTS };
    for await (const job of this.#api.list('GET /jobs', 'jobs', request)) {
      if (!predecessor || job.run_id === run_id || job.keys.some((key) => own.includes(key))) return job;
    }
    return undefined;
  }

  /** A run that a recovery has forgotten holds nothing. */
  #askHeld(body: CheckIn, options: CallOptions): ReturnType<Reservations['checkIn']> {
    return this.#reservations.checkIn(this.#run, { ...options, body }).catch((error) => {
      if (error instanceof LeaseholdError && error.code === 'run_not_found') return { keys: [] };
      throw error;
    });
  }

  /** Resolves to the cause if a lease was lost. */
  async #checkIn(body: CheckIn, options: CallOptions): Promise<string | undefined> {
    const sentAt = performance.now();
    const { keys, reclaim_after_seconds } = await this.#askHeld(body, options);
    if (reclaim_after_seconds) {
      // The server heard from us no earlier than `sentAt`.
      const spanMs = reclaim_after_seconds * 1000 * RECLAIM_SHARE;
      this.#reclaim = {
        at: sentAt + spanMs,
        spanMs,
        cause: "No check-in has been answered for most of the bed's reclaim_after.",
      };
    }
    return this.#loss(keys);
  }

  #loss(held: readonly string[]): string | undefined {
    const kept = new Set(held);
    this.#lostKey ??= keysAskedFor(this.#run).find((each) => !kept.has(each));
    return this.#lostKey && `The lease on ${this.#lostKey} was lost.`;
  }

  /** Short of a limit, a check-in that gets no answer loses nothing: a server that is down grants the keys to nobody. */
  async #watchServer(signal: AbortSignal, onAnswer: () => void): Promise<string> {
    const keys = keysAskedFor(this.#run);
    for (let reachable = true; ; ) {
      const sentAt = performance.now();
      try {
        const seconds = Math.min(
          CHECK_IN_SECONDS,
          Math.ceil((this.#reclaim?.spanMs ?? Number.POSITIVE_INFINITY) / 10_000),
        );
        const options = { signal, attempts: 1, timeoutMs: (seconds + CHECK_IN_SECONDS) * 1000 };
        const loss = await this.#checkIn({ keys, wait_seconds: reachable ? seconds : 0 }, options);
        if (loss) return loss;
        onAnswer();
        if (!reachable) notice('The server is back, and the leases are still held.');
        reachable = true;
      } catch (error) {
        if (!isTransient(error)) throw error;
        if (reachable) notice('The server does not answer. The command carries on.');
        reachable = false;
      }
      // A server that is stopping answers at once.
      await sleep(Math.max(0, sentAt + RETRY_MS - performance.now()), undefined, { signal });
    }
  }
}
