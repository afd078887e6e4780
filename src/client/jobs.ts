import type { Api, CallOptions } from './api.ts';
import type { AnswerOf, BodyOf, QueryOf, RowOf } from './routes.ts';

export * from './executor.ts';

export type NewJob = BodyOf<'POST /jobs'>;
/** A licence lease's five fields. */
export type JobSeat = NonNullable<NewJob['seat']>;
export type JobReceipt = AnswerOf<'POST /jobs'>;
export type Job = AnswerOf<'GET /jobs/:id'>;
export type JobStatus = Job['status'];
export type JobSummary = RowOf<'GET /jobs', 'jobs'>;
export type JobFilter = QueryOf<'GET /jobs'>;

const POLL_SECONDS = 25;

/** Submits jobs and follows them. */
export class Jobs {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Throws `fenced` when the lease is not held now. Retries share an idempotency key, so they make one job. */
  submit(job: NewJob, options?: Pick<CallOptions, 'idempotencyKey' | 'signal'>): Promise<JobReceipt> {
    return this.#api.call('POST /jobs', { ...options, body: job });
  }

  get(jobId: string): Promise<Job> {
    return this.#api.call('GET /jobs/:id', { params: { id: jobId } });
  }

  list(filter: JobFilter = {}): AsyncGenerator<JobSummary> {
    return this.#api.list('GET /jobs', 'jobs', { query: filter });
  }

  /** Only a queued job can be cancelled. Any other throws `job_conflict`. */
  cancel(jobId: string): Promise<Job> {
    return this.#api.call('POST /jobs/:id/cancel', { params: { id: jobId } });
  }

  /** Resolves to the job once it has ended, however that was. It outlasts outages, so only `signal` cuts it short. */
  async wait(jobId: string, { signal }: Pick<CallOptions, 'signal'> = {}): Promise<Job> {
    for (;;) {
      const job = await this.#api.call('GET /jobs/:id', {
        params: { id: jobId },
        query: { wait_seconds: POLL_SECONDS },
        signal,
        attempts: Number.POSITIVE_INFINITY,
      });
      if (job.ended_at !== null) return job;
    }
  }

  /** Submits a job and waits for it. */
  async run(job: NewJob, options?: Pick<CallOptions, 'idempotencyKey' | 'signal'>): Promise<Job> {
    return this.wait((await this.submit(job, options)).job_id, options);
  }
}
