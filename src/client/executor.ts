/**
 * The executor's half of fencing.
 *
 * Leasehold checks a job's tokens just before it sends, but a worker can be paused between the two. So an executor refuses
 * a request that is old, and a token below the highest that it has seen for that key.
 */
import { Api, type ApiOptions } from './api.ts';
import type { BodyOf } from './routes.ts';
import { type RequestHeaders, signatureChecker } from './signature.ts';

export type { RequestHeaders };

export interface DeliveredJob {
  /** The same on every attempt. Answer a repeat as the first, without doing the work again. */
  readonly job_id: string;
  readonly payload: unknown;
  readonly fences: readonly { readonly key: string; readonly token: number }[];
  readonly report_url: string;
  readonly report_token: string;
  /** Only on a bed's clean-up or check. Any holder can send a payload that looks like one. */
  readonly from_leasehold?: true;
}

export type JobOutcome = BodyOf<'POST /jobs/:id/report'>;

const REFUSAL_STATUS = { bad_signature: 401, stale_timestamp: 429, stale_token: 409 } as const;

/** Answer with `status`. For a stale timestamp that is 429, so that the job is checked afresh and sent again. */
export class JobRefused extends Error {
  override readonly name = 'JobRefused';
  readonly code: keyof typeof REFUSAL_STATUS;
  readonly status: number;

  constructor(code: JobRefused['code'], message: string) {
    super(message);
    this.code = code;
    this.status = REFUSAL_STATUS[code];
  }
}

export interface VerifierOptions {
  /** From the executor's declaration. */
  readonly secret: string;
  /** How far a request's time may be from this machine's. The default is 60, and the signature check allows no more than 300. */
  readonly toleranceSeconds?: number;
  /** The highest token seen for each key. The default is a `Map`, which a restart empties. */
  readonly highestTokens?: { get(key: string): number | undefined; set(key: string, token: number): unknown };
}

/** Takes a request's body, exactly as it arrived, and its headers. Returns the job, or throws `JobRefused`. */
export type JobVerifier = (body: string | Buffer, headers: RequestHeaders) => DeliveredJob;

export function jobVerifier({
  secret,
  toleranceSeconds = 60,
  highestTokens = new Map(),
}: VerifierOptions): JobVerifier {
  const check = signatureChecker<DeliveredJob>(secret, toleranceSeconds, (code, why) => new JobRefused(code, why));

  return (body, headers) => {
    const job = check(body, headers).content;
    const stale = job.fences.find(({ key, token }) => token < (highestTokens.get(key) ?? token));
    if (stale) throw new JobRefused('stale_token', `A later holder of ${stale.key} has been here.`);
    for (const { key, token } of job.fences) if (token !== highestTokens.get(key)) highestTokens.set(key, token);
    return job;
  };
}

/** The API refuses a NUL or a lone surrogate. A console log may hold either, and the job must end all the same. */
function replaceRefusedCharacters(_name: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed().replaceAll('\0', '\uFFFD') : value;
}

/** Ends a job that was answered with 202. It keeps trying through an outage, unless `signal` is aborted. */
export async function reportJob(
  { job_id, report_url, report_token }: Pick<DeliveredJob, 'job_id' | 'report_url' | 'report_token'>,
  outcome: JobOutcome,
  { signal, fetch }: { signal?: AbortSignal } & Pick<ApiOptions, 'fetch'> = {},
): Promise<void> {
  const api = new Api({ url: new URL(report_url).origin, token: report_token, fetch });
  const body = JSON.parse(JSON.stringify(outcome, replaceRefusedCharacters));
  await api.call('POST /jobs/:id/report', { params: { id: job_id }, body, signal, attempts: Number.POSITIVE_INFINITY });
}
