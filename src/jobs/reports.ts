/** How an executor says, after its answer, how a job ended. */
import { createHmac } from 'node:crypto';
import Type, { type Static } from 'typebox';
import type { JobStatus } from '../../machines/job/job.ts';
import { quoteLargeNumbers } from '../basics/json.ts';
import { type Outcome, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import type { Transaction } from '../db/transaction.ts';
import { API_PREFIX } from '../http/api.ts';
import type { Call } from '../http/operation.ts';
import { Strict } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { endJob } from './end.ts';
import type { JobChange } from './locked-jobs.ts';

export const Report = Strict({
  status: Type.Enum(['succeeded', 'failed']),
  result: Type.Optional(Type.Unknown({ description: 'Any JSON' })),
});
export type Report = Static<typeof Report>;

export function reportUrl(publicUrl: string, jobId: string): string {
  return `${publicUrl}${API_PREFIX}/jobs/${jobId}/report`;
}

/** The same for every attempt, so an executor that drops a repeat can still report on the first. */
export function reportToken(reportKey: string, jobId: string): string {
  return `lhr_${createHmac('sha256', reportKey).update(jobId).digest('base64url')}`;
}

/** The work is done by now, so a result that parsing would round is not refused: such numbers are kept as strings. */
export function finished(status: Report['status'], reportJson: string): JobChange {
  // Trimming drops a byte-order mark.
  const { result } = JSON.parse(quoteLargeNumbers(reportJson).trimStart());
  return { event: { type: 'finished', status }, result: JSON.stringify(result) };
}

export async function reportJob(
  tx: Transaction,
  services: Services,
  jobId: string,
  { tokenHash, body: { status }, bodyText }: Call<string, Report>,
): Promise<Outcome<{ job_id: string; status: JobStatus }>> {
  const [executor] = await tx.query<{ report_key: string }>(
    'select report_key from executors where id = (select executor_id from jobs where id = $1)',
    [jobId],
  );
  if (!executor || hashSecret(reportToken(executor.report_key, jobId)) !== tokenHash) {
    return refuse('invalid_token', { detail: "The Bearer token must be this job's report_token." });
  }
  const conflict = await endJob(tx, services, jobId, finished(status, bodyText), status);
  return conflict ?? { job_id: jobId, status };
}
