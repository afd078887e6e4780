const UNFINISHED_STATUSES = ['queued', 'unknown', 'running'] as const;
export const FINAL_STATUSES = ['succeeded', 'failed', 'fenced', 'cancelled', 'disposed'] as const;
export const JOB_STATUSES = [...UNFINISHED_STATUSES, ...FINAL_STATUSES] as const;
export type JobStatus = (typeof JOB_STATUSES)[number];

/** A job that no executor has taken fails after this many attempts. One in doubt has no such limit. */
export const MAX_ATTEMPTS = 10;

export interface Progress {
  /** How many attempts have been started. The latest has this number. */
  readonly attempts: number;
  /** The latest attempt has no outcome on record yet. */
  readonly awaited: boolean;
  /** Some attempt may have reached the executor, and nothing that a later one meets can rule that out. */
  readonly inDoubt: boolean;
}

export type JobEvent =
  | { type: 'attempt'; leaseHolds: boolean }
  /** The executor said how the job ended, in an answer or in a report. */
  | { type: 'finished'; status: 'succeeded' | 'failed' }
  | { type: 'accepted' }
  /** The executor refused the job itself. */
  | { type: 'rejected'; attempt: number }
  /** The executor could not be reached, or was busy. */
  | { type: 'notTaken'; attempt: number }
  /** Anything else: the executor may have the job. */
  | { type: 'lost'; attempt: number }
  /** Its deadline has passed. */
  | { type: 'overdue' }
  | { type: 'cancel' }
  | { type: 'dispose' };

/** What follows an event: an attempt now, one later, or none. `ignore` means that the event changed nothing. */
export type NextStep = 'send' | 'retry' | 'stop' | 'ignore';

export function isFinal(status: JobStatus): boolean {
  return !UNFINISHED_STATUSES.some((unfinished) => unfinished === status);
}

/** Whether the executor may have received the job and not finished it. */
export function mayBeRunning(status: JobStatus): boolean {
  return status === 'unknown' || status === 'running';
}
