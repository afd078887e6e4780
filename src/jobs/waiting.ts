import { isFinal } from '../../machines/job/job.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Call } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { findJob, type Job } from './views.ts';

export const MAX_WAIT_SECONDS = 25;
/** A wake-up may be lost, so a waiter also looks this often. */
const LOOK_MS = 1000;

/** Answers once the job has ended, or else as it stands when the time is up. */
export async function awaitJob(
  { wakeups }: Services,
  call: Call,
  jobId: string,
  seconds: number,
): Promise<Outcome<Job>> {
  const giveUpAt = performance.now() + seconds * 1000;
  const subscription = wakeups.subscribe([jobId]);
  try {
    for (;;) {
      const job = await call.transact((tx, caller) => findJob(tx, caller, jobId));
      const leftMs = giveUpAt - performance.now();
      if (isRefusal(job) || isFinal(job.status) || leftMs <= 0 || call.signal().aborted) return job;
      await subscription.next(Math.min(leftMs, LOOK_MS), call.signal());
    }
  } finally {
    subscription.close();
  }
}
