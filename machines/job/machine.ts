/**
 * A job's life.
 *
 * The promise: a job is `unknown` before it is sent, one that may have reached its executor ends only by the
 * executor's word or an admin's, and a final status never changes. The caller keeps the job's row locked throughout.
 */
import { assign, not, setup } from 'xstate';
import { stepper } from '../step.ts';
import { JOB_STATUSES, type JobEvent, type JobStatus, MAX_ATTEMPTS, type Progress, type Sequel } from './job.ts';

interface JobContext extends Progress {
  readonly sequel: Sequel;
}

const ENDED_BY_WORD = {
  finished: [
    { guard: 'succeeded', target: 'succeeded', actions: 'rest' },
    { target: 'failed', actions: 'rest' },
  ],
  dispose: { target: 'disposed', actions: 'rest' },
} as const;

export const jobMachine = setup({
  types: {} as { context: JobContext; events: JobEvent },
  guards: {
    leaseHolds: ({ event }) => event.type === 'attempt' && event.leaseHolds,
    succeeded: ({ event }) => event.type === 'finished' && event.status === 'succeeded',
    isAwaited: ({ context, event }) => context.awaited && 'attempt' in event && event.attempt === context.attempts,
    inDoubt: ({ context }) => context.inDoubt,
    outOfAttempts: ({ context }) => context.attempts >= MAX_ATTEMPTS,
  },
  actions: {
    send: assign({ sequel: 'send', awaited: true, attempts: ({ context }) => context.attempts + 1 }),
    retry: assign({ sequel: 'retry', awaited: false }),
    rest: assign({ sequel: 'rest', awaited: false }),
    ignore: assign({ sequel: 'ignore' }),
    doubt: assign({ inDoubt: true }),
  },
}).createMachine({
  id: 'job',
  initial: 'queued',
  context: { attempts: 0, awaited: false, inDoubt: false, sequel: 'rest' },
  states: {
    queued: {
      on: {
        attempt: [
          { guard: 'leaseHolds', target: 'unknown', actions: 'send' },
          { target: 'fenced', actions: 'rest' },
        ],
        cancel: { target: 'cancelled', actions: 'rest' },
        ...ENDED_BY_WORD,
      },
    },
    unknown: {
      on: {
        // The attempt before this one was lost, or its worker was.
        attempt: [{ guard: 'leaseHolds', actions: ['doubt', 'send'] }, { actions: ['doubt', 'rest'] }],
        accepted: { target: 'running', actions: 'rest' },
        rejected: [
          { guard: not('isAwaited'), actions: 'ignore' },
          { guard: 'inDoubt', actions: 'retry' },
          { target: 'failed', actions: 'rest' },
        ],
        notTaken: [
          { guard: not('isAwaited'), actions: 'ignore' },
          { guard: 'inDoubt', actions: 'retry' },
          { guard: 'outOfAttempts', target: 'failed', actions: 'rest' },
          { target: 'queued', actions: 'retry' },
        ],
        lost: { guard: 'isAwaited', actions: ['doubt', 'retry'] },
        ...ENDED_BY_WORD,
      },
    },
    running: { on: ENDED_BY_WORD },
    succeeded: {},
    failed: {},
    fenced: {},
    cancelled: {},
    disposed: {},
  },
  on: { '*': { actions: 'ignore' } },
});

export interface JobDecision extends JobContext {
  readonly status: JobStatus;
}

const step = stepper<JobStatus, JobContext, JobEvent>(jobMachine, JOB_STATUSES);

export function decideJob(job: Progress & { status: JobStatus }, event: JobEvent): JobDecision {
  const { status, attempts, awaited, inDoubt } = job;
  const { value, context } = step(status, { attempts, awaited, inDoubt, sequel: 'ignore' }, event);
  return { ...context, status: value };
}
