/** The leases of one `leasehold run`, from their grant to their release. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../client/api.ts';
import { isTransient, LeaseholdError } from '../../client/errors.ts';
import { type JobSummary, Jobs } from '../../client/jobs.ts';
import { Reservations, type Run } from '../../client/reservations.ts';
import { keysAskedFor, keysTaken } from './nesting.ts';
import { notice } from './notice.ts';

const CHECK_IN_SECONDS = 5;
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

export class HeldLeases {
  readonly #api: Api;
  readonly #run: Run;
  readonly #reservations: Reservations;
  readonly #watching = new AbortController();
  readonly #grantedAt = performance.now();

  constructor(api: Api, run: Run) {
    this.#api = api;
    this.#run = run;
    this.#reservations = new Reservations(api);
  }

  /** Says that a command is about to start, so that from now on its keys drain if they are lost. */
  async begin(stopSeconds: number, signal: AbortSignal): Promise<string | undefined> {
    const options = { signal, attempts: OUTAGE_ATTEMPTS, body: { stop_seconds: stopSeconds } };
    return this.#loss((await this.#reservations.checkIn(this.#run, options)).keys);
  }

  /** A key in a space with a time limit expires whether or not the server can be reached. */
  limit(): Limit | undefined {
    const { leases, lease_context } = this.#run;
    const ends = leases.flatMap(({ until }) => (until ? Date.parse(until) : []));
    if (ends.length === 0) return undefined;
    const spanMs = Math.min(...ends) - Date.parse(lease_context.at);
    return { at: this.#grantedAt + spanMs, spanMs, cause: "The lease is about to reach its space's time limit." };
  }

  /** Checks in until `stopWatching`. Resolves, to the cause, if a lease is lost. */
  watch(): Promise<string> {
    const { signal } = this.#watching;
    return new Promise((resolve) => {
      this.#watchServer(signal).then(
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

  /**
   * Says that the command has stopped, and releases. A nested run releases what it took, and any other all that its
   * lineage holds. Resolves to the cause if a lease was lost.
   */
  async release(signal: AbortSignal): Promise<string | undefined> {
    this.stopWatching();
    const options = { signal, attempts: OUTAGE_ATTEMPTS };
    for (;;) {
      const held = await this.#reservations.checkIn(this.#run, { ...options, body: { stop_seconds: 0 } });
      const keys = this.#run.predecessor ? keysTaken(this.#run).filter((key) => held.keys.includes(key)) : held.keys;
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

  async #unfinishedJob(signal: AbortSignal): Promise<JobSummary | undefined> {
    const { run_id, predecessor } = this.#run;
    const own = keysTaken(this.#run);
    const request = { query: { run_id, unfinished: true }, signal, attempts: OUTAGE_ATTEMPTS };
    for await (const job of this.#api.list('GET /jobs', 'jobs', request)) {
      if (!predecessor || job.run_id === run_id || job.keys.some((key) => own.includes(key))) return job;
    }
    return undefined;
  }

  #loss(held: readonly string[]): string | undefined {
    const kept = new Set(held);
    const key = keysAskedFor(this.#run).find((each) => !kept.has(each));
    return key && `The lease on ${key} was lost. For the reason, see: leasehold lease history`;
  }

  /** A check-in that gets no answer loses nothing: a server that is down grants the keys to nobody. */
  async #watchServer(signal: AbortSignal): Promise<string> {
    const keys = keysAskedFor(this.#run);
    for (let reachable = true; ; ) {
      const sentAt = performance.now();
      try {
        const body = { keys, wait_seconds: reachable ? CHECK_IN_SECONDS : 0 };
        const options = { signal, body, attempts: 1, timeoutMs: 2 * CHECK_IN_SECONDS * 1000 };
        const loss = this.#loss((await this.#reservations.checkIn(this.#run, options)).keys);
        if (loss) return loss;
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
