/**
 * The jobs that an executor has taken, from their arrival to their report.
 *
 * The promise: a job's script starts at most once, and only when the scripts of earlier holders of its keys have ended.
 * A job is reported only when all that its script started has ended.
 */
import { once } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { type DeliveredJob, type JobOutcome, reportJob } from '../../client/executor.ts';
import { proxiedFetch } from '../proxy.ts';
import { cannotEnd } from '../run/failures.ts';
import { messageOf, notice } from '../run/notice.ts';
import { awaitAbandoned, type Ending, failure, runScript, type Script } from './script.ts';
import type { ExecutorState, JobRecord } from './state.ts';

/** Longer than a request can be replayed for. */
const REMEMBER_MS = 10 * 60_000;
const SLOW_REPORT_MS = 10_000;

interface Unfinished {
  readonly job: DeliveredJob;
  readonly stop: AbortController;
  /** Resolves to whether all that it started has ended. */
  readonly ended: Promise<boolean>;
}

const isLaterThan = (job: DeliveredJob, other: DeliveredJob): boolean =>
  job.fences.some(({ key, token }) => other.fences.some((fence) => fence.key === key && fence.token < token));

export class TakenJobs {
  readonly #script: Script;
  readonly #state: ExecutorState;
  readonly #inTurn: LimitFunction;
  /** With its outcome, once it has one. */
  readonly #known = new Map<string, JobRecord['outcome']>();
  readonly #unfinished = new Set<Unfinished>();
  readonly #reports = new Set<Promise<void>>();

  constructor(script: Script, state: ExecutorState, concurrency: number) {
    this.#script = script;
    this.#state = state;
    this.#inTurn = pLimit(concurrency);
  }

  /** Takes up what an earlier process left. */
  async resume(): Promise<void> {
    for (const record of await this.#state.readRecords()) {
      const { job, outcome } = record;
      this.#known.set(job.job_id, outcome);
      if (!outcome) this.#follow(record, () => awaitAbandoned(this.#state, record));
      else if (outcome !== 'stuck') this.#report(job, outcome);
    }
  }

  /** Calls must not overlap. Gives the outcome of a repeat that has one. */
  async take(job: DeliveredJob): Promise<JobOutcome | undefined> {
    const outcome = this.#known.get(job.job_id);
    if (this.#known.has(job.job_id)) return outcome === 'stuck' ? undefined : outcome;
    const record = { job, graceMs: this.#script.graceMs };
    await this.#state.save(record);
    this.#known.set(job.job_id, undefined);

    const earlier = [...this.#unfinished].filter((other) => isLaterThan(job, other.job));
    for (const { stop } of earlier) stop.abort('A later holder of its keys sent a job.');
    this.#follow(record, async (signal) => {
      const stopped = once(signal, 'abort').then(() => String(signal.reason));
      const clear = await Promise.all(earlier.map(({ ended }) => ended));
      if (clear.includes(false)) return { outcome: failure("An earlier job's script cannot be ended."), survivors: [] };
      return this.#inTurn(async () => {
        if (signal.aborted) return { outcome: failure(await stopped), survivors: [] };
        notice(`${job.job_id} starts, on ${job.fences.map(({ key }) => key).join(', ')}.`);
        return runScript(this.#script, this.#state, job, stopped);
      });
    });
    return undefined;
  }

  /** Ends every script, and resolves when all have ended. */
  async stop(): Promise<void> {
    for (const { stop } of this.#unfinished) stop.abort('The executor was stopped.');
    await Promise.all([...this.#unfinished].map(({ ended }) => ended));
  }

  async reported(): Promise<void> {
    await Promise.all(this.#reports);
  }

  #follow(record: JobRecord, run: (stopped: AbortSignal) => Promise<Ending>): void {
    const stop = new AbortController();
    const ended = run(stop.signal)
      .catch((error) => ({ outcome: failure(messageOf(error)), survivors: [] }))
      .then((ending) => this.#conclude(record, ending))
      .finally(() => this.#unfinished.delete(unfinished));
    const unfinished: Unfinished = { job: record.job, stop, ended };
    this.#unfinished.add(unfinished);
  }

  async #conclude(record: JobRecord, { outcome, survivors }: Ending): Promise<boolean> {
    const { job_id } = record.job;
    const isOver = survivors.length === 0;
    const kept = isOver ? outcome : 'stuck';
    // A full disk must not keep the job from being reported.
    await this.#state.save({ ...record, outcome: kept }).catch((error) => notice(messageOf(error)));
    this.#known.set(job_id, kept);
    if (isOver) {
      notice(`${job_id} ${outcome.status}.`);
      this.#report(record.job, outcome);
    } else {
      notice(`${job_id} stays unfinished: Leasehold ${cannotEnd(survivors)}.`);
      notice(`Once that has been ended, free its keys with: leasehold job dispose ${job_id}`);
    }
    return isOver;
  }

  #report(job: DeliveredJob, outcome: JobOutcome): void {
    const { job_id, report_url } = job;
    const advice = `${report_url} does not answer, and is tried again. Is the server's LEASEHOLD_PUBLIC_URL right?`;
    const slow = setTimeout(notice, SLOW_REPORT_MS, advice).unref();
    const report = reportJob(job, outcome, { fetch: proxiedFetch(report_url) })
      .catch((error) => notice(`The report on ${job_id} was refused: ${messageOf(error)}`))
      .then(() => {
        clearTimeout(slow);
        this.#reports.delete(report);
        setTimeout(() => this.#forget(job_id), REMEMBER_MS).unref();
      });
    this.#reports.add(report);
  }

  #forget(jobId: string): void {
    this.#known.delete(jobId);
    this.#state.forget(jobId).catch((error) => notice(messageOf(error)));
  }
}
