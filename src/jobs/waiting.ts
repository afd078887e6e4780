import { isFinal } from '../../machines/job/job.ts';
import { Quota } from '../basics/quota.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { overloaded } from '../http/envelope.ts';
import type { Call } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { longPoll } from '../wakeups/long-poll.ts';
import { findJob, type Job } from './views.ts';

/** For each process. */
export const MAX_JOB_WAITS = 8192;
/** A wake-up may be lost, so a waiter also checks this often. */
const RECHECK_MS = 1000;
/** Each check is a transaction, so the more calls wait, the less often each checks. */
const PAUSE_FOR_A_WAITER_MS = 5;

export type AwaitJob = (call: Call, jobId: string, seconds: number) => Promise<Outcome<Job>>;

/** Answers once the job has ended, or else as it stands when the time is up. */
export function jobAwaiter({ wakeups }: Services): AwaitJob {
  const waits = new Quota(MAX_JOB_WAITS);
  return async (call, jobId, seconds) => {
    const read = (): Promise<Outcome<Job>> => call.transact((tx, caller) => findJob(tx, caller, jobId));
    async function check(isLast: boolean): Promise<Outcome<Job> | number> {
      const job = await read();
      if (isLast || isRefusal(job) || isFinal(job.status)) return job;
      return Math.max(RECHECK_MS, waits.used * PAUSE_FOR_A_WAITER_MS);
    }
    if (seconds === 0) return read();
    if (!waits.take(call.tokenHash)) return overloaded();
    try {
      return await longPoll(wakeups, { topics: [jobId], seconds, signal: call.signal(), check });
    } finally {
      waits.give(call.tokenHash);
    }
  };
}
