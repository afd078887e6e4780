import { isFinal, type JobStatus } from '../../machines/job/job.ts';
import { type Refusal, refuse } from '../basics/refusals.ts';
import { planOnIndexes } from '../db/index-plans.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Services } from '../runtime/services.ts';
import { Ledger, type News } from './ledger.ts';

/** Ends one job that is known to exist. Finding it `wanted` already is no conflict, so a repeat is safe. */
export async function changeJob(
  tx: Transaction,
  services: Services,
  jobId: string,
  news: News,
  wanted: JobStatus,
): Promise<Refusal | undefined> {
  planOnIndexes(tx);
  const ledger = await Ledger.open(tx, [jobId]);
  ledger.tell(jobId, news);
  const { status } = ledger.get(jobId);
  if (status === wanted) {
    await ledger.save(services);
    return undefined;
  }
  if (isFinal(status)) return refuse('job_conflict', { reason: status, detail: `The job has ended as ${status}.` });
  return refuse('job_conflict', {
    reason: status,
    detail: 'The job may have reached its executor, and Leasehold cannot stop it there.',
    fix: `Wait for it to end, or stop it on the executor and have an admin run: leasehold job dispose ${jobId} --reason TEXT`,
  });
}
