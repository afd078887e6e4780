/** The leases of one `leasehold run`, from their grant to their release. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../client/api.ts';
import { LeaseholdError } from '../../client/errors.ts';
import { Jobs } from '../../client/jobs.ts';
import { Reservations, type Run } from '../../client/reservations.ts';
import { notice } from './notice.ts';

const CHECK_IN_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const KEYS_IN_RUN = 1000;
/** About a quarter of an hour. */
const OUTAGE_ATTEMPTS = 240;

export class HeldLeases {
  /** Resolves, to the cause, if a lease is lost. */
  readonly lost: Promise<string>;
  readonly #api: Api;
  readonly #run: Run;
  readonly #reservations: Reservations;
  readonly #jobs: Jobs;
  readonly #watching = new AbortController();

  constructor(api: Api, run: Run) {
    this.#api = api;
    this.#run = run;
    this.#reservations = new Reservations(api);
    this.#jobs = new Jobs(api);
    this.lost = new Promise((resolve) => {
      const { signal } = this.#watching;
      const unlessEnded = (error: Error): unknown => signal.aborted || resolve(`A check-in failed: ${error.message}`);
      this.#watchServer(signal).then(resolve, unlessEnded);
      this.#watchDeadline(signal).then(resolve, unlessEnded);
    });
  }

  /** A job may be submitted while another is awaited, so this looks again until it finds none. */
  async awaitJobs(signal: AbortSignal): Promise<void> {
    for (;;) {
      const { jobs } = await this.#api.call('GET /jobs', {
        query: { run_id: this.#run.run_id, unfinished: true, limit: 1 },
        signal,
        attempts: OUTAGE_ATTEMPTS,
      });
      const [job] = jobs;
      if (!job) return;
      notice(`Waiting for job ${job.job_id} (${job.status}). Interrupt to release without waiting.`);
      const { status } = await this.#jobs.wait(job.job_id, { signal });
      notice(`Job ${job.job_id} ended: ${status}.`);
    }
  }

  stopWatching(): void {
    this.#watching.abort();
  }

  /** Releases all that the lineage holds, whichever of its runs took it. Resolves to the cause if a lease was lost. */
  async release(signal: AbortSignal): Promise<string | undefined> {
    this.stopWatching();
    const options = { signal, attempts: OUTAGE_ATTEMPTS };
    for (;;) {
      const { keys } = await this.#reservations.checkIn(this.#run, options);
      try {
        for (let start = 0; start < keys.length; start += KEYS_IN_RUN) {
          await this.#reservations.release(this.#run, keys.slice(start, start + KEYS_IN_RUN), options);
        }
        return this.#loss(keys);
      } catch (error) {
        // A key was taken away between the two calls.
        if (!(error instanceof LeaseholdError && error.body.reason === 'not_holder')) throw error;
      }
    }
  }

  #loss(held: readonly string[]): string | undefined {
    const kept = new Set(held);
    const key = this.#run.leases.find(({ key = '' }) => !kept.has(key))?.key;
    return key && `The lease on ${key} was lost. For the reason, see: leasehold lease history`;
  }

  /** A check-in that gets no answer loses nothing: a server that is down grants the keys to nobody. */
  async #watchServer(signal: AbortSignal): Promise<string> {
    for (let reachable = true; ; ) {
      await sleep(CHECK_IN_MS, undefined, { signal });
      try {
        const { keys } = await this.#reservations.checkIn(this.#run, { signal, attempts: 1, timeoutMs: CHECK_IN_MS });
        const loss = this.#loss(keys);
        if (loss) return loss;
        if (!reachable) notice('The server is back, and the leases are still held.');
        reachable = true;
      } catch (error) {
        if (!(error instanceof LeaseholdError && error.transient)) throw error;
        if (reachable) notice('The server does not answer. The command carries on.');
        reachable = false;
      }
    }
  }

  /** A key in a space with a time limit expires whether or not the server can be reached. */
  async #watchDeadline(signal: AbortSignal): Promise<string> {
    const { leases, lease_context } = this.#run;
    const first = Math.min(...leases.flatMap(({ until }) => (until ? [Date.parse(until)] : [])));
    const endsAt = performance.now() + first - Date.parse(lease_context.at);
    while (performance.now() < endsAt) {
      await sleep(Math.min(endsAt - performance.now(), LONGEST_TIMER_MS), undefined, { signal });
    }
    return "The lease reached its space's time limit.";
  }
}
