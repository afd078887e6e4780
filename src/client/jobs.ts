import { type Api, type CallOptions, path } from './api.ts';

export * from './executor.ts';

export type JobStatus = 'queued' | 'unknown' | 'running' | 'succeeded' | 'failed' | 'fenced' | 'cancelled' | 'disposed';

/** A licence lease's five fields. */
export interface JobSeat {
  readonly authorization_id: string;
  readonly device_id: string;
  readonly instance_id: string;
  readonly lease_id: string;
  readonly generation: number;
}

export type NewJob = { readonly executor: string; readonly payload?: unknown } & (
  | { readonly run_id: string; readonly keys: readonly string[] }
  | { readonly seat: JobSeat }
);

export interface JobReceipt {
  readonly job_id: string;
  readonly status: JobStatus;
}

export interface JobSummary extends JobReceipt {
  readonly executor: string;
  readonly user_id: string;
  readonly run_id: string | null;
  readonly keys: string[];
  readonly authorization_id: string | null;
  readonly attempts: number;
  readonly detail: string | null;
  readonly fix: string | null;
  readonly created_at: string;
  /** Null until the status is final. */
  readonly ended_at: string | null;
}

export interface Job extends JobSummary {
  readonly result: unknown;
}

export interface JobFilter {
  /** The jobs of every run of this run's lineage. */
  readonly run_id?: string;
  readonly unfinished?: boolean;
  readonly status?: JobStatus;
  readonly executor?: string;
}

const POLL_SECONDS = 25;

/** Submits jobs and follows them. */
export class Jobs {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Throws `fenced` when the lease is not held now. Retries share an idempotency key, so they make one job. */
  submit(job: NewJob, options?: Pick<CallOptions, 'idempotencyKey' | 'signal'>): Promise<JobReceipt> {
    return this.#api.call('POST', '/jobs', { ...options, body: job });
  }

  get(jobId: string): Promise<Job> {
    return this.#api.call('GET', path`/jobs/${jobId}`);
  }

  list(filter: JobFilter = {}): AsyncGenerator<JobSummary> {
    return this.#api.list('/jobs', 'jobs', { ...filter });
  }

  /** Only a queued job can be cancelled. Any other throws `job_conflict`. */
  cancel(jobId: string): Promise<Job> {
    return this.#api.call('POST', path`/jobs/${jobId}/cancel`);
  }

  /** Resolves to the job once it has ended, however that was. It outlasts outages, so only `signal` cuts it short. */
  async wait(jobId: string, { signal }: Pick<CallOptions, 'signal'> = {}): Promise<Job> {
    const query = { wait_seconds: POLL_SECONDS };
    for (;;) {
      const job = await this.#api.call<Job>('GET', path`/jobs/${jobId}`, {
        query,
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
