import { isFinal, type JobStatus } from '../../machines/job/job.ts';
import { type Refusal, refuse } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Services } from '../runtime/services.ts';
import { type JobChange, LockedJobs } from './locked-jobs.ts';

/** Ends one job that is known to exist. Finding it `wanted` already is no conflict, so a repeat is safe. */
export async function endJob(
  tx: Transaction,
  services: Services,
  jobId: string,
  change: JobChange,
  wanted: JobStatus,
): Promise<Refusal | undefined> {
  const jobs = await LockedJobs.lock(tx, [jobId]);
  jobs.apply(jobId, change);
  const { status } = jobs.get(jobId);
  if (status === wanted) {
    await jobs.save(services);
    return undefined;
  }
  if (isFinal(status)) return refuse('job_conflict', { reason: status, detail: `The job has ended as ${status}.` });
  return refuse('job_conflict', {
    reason: status,
    detail: 'The job may have reached its executor, and Leasehold cannot stop it there.',
    fix: `Wait for it to end, or stop it on the executor and have the owner or an admin run: leasehold job dispose ${jobId} --reason TEXT`,
  });
}
