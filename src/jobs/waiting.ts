import { isFinal } from '../../machines/job/job.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Call } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { longPoll } from '../wakeups/long-poll.ts';
import { findJob, type Job } from './views.ts';

/** A wake-up may be lost, so a waiter also checks this often. */
const RECHECK_MS = 1000;

/** Answers once the job has ended, or else as it stands when the time is up. */
export function awaitJob({ wakeups }: Services, call: Call, jobId: string, seconds: number): Promise<Outcome<Job>> {
  async function check(isLast: boolean): Promise<Outcome<Job> | number> {
    const job = await call.transact((tx, caller) => findJob(tx, caller, jobId));
    return isLast || isRefusal(job) || isFinal(job.status) ? job : RECHECK_MS;
  }
  return longPoll(wakeups, { topics: [jobId], seconds, signal: call.signal(), check });
}
