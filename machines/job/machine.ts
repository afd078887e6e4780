/**
 * A job's life.
 *
 * The promise: a job is `unknown` before it is sent, one that may have reached its executor ends only when the
 * executor or an admin says so, and a final status never changes. The caller keeps the job's row locked throughout.
 */
import { assign, not, setup } from 'xstate';
import { stepper } from '../step.ts';
import { JOB_STATUSES, type JobEvent, type JobStatus, MAX_ATTEMPTS, type NextStep, type Progress } from './job.ts';

interface JobContext extends Progress {
  readonly nextStep: NextStep;
}

const ENDED_BY_EXECUTOR_OR_ADMIN = {
  finished: [
    { guard: 'succeeded', target: 'succeeded', actions: 'stop' },
    { target: 'failed', actions: 'stop' },
  ],
  dispose: { target: 'disposed', actions: 'stop' },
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
    send: assign({ nextStep: 'send', awaited: true, attempts: ({ context }) => context.attempts + 1 }),
    retry: assign({ nextStep: 'retry', awaited: false }),
    stop: assign({ nextStep: 'stop', awaited: false }),
    ignore: assign({ nextStep: 'ignore' }),
    markInDoubt: assign({ inDoubt: true }),
  },
}).createMachine({
  id: 'job',
  initial: 'queued',
  context: { attempts: 0, awaited: false, inDoubt: false, nextStep: 'stop' },
  states: {
    queued: {
      on: {
        attempt: [
          { guard: 'leaseHolds', target: 'unknown', actions: 'send' },
          { target: 'fenced', actions: 'stop' },
        ],
        overdue: { target: 'failed', actions: 'stop' },
        cancel: { target: 'cancelled', actions: 'stop' },
        ...ENDED_BY_EXECUTOR_OR_ADMIN,
      },
    },
    unknown: {
      on: {
        // The attempt before this one was lost, or its worker was.
        attempt: [{ guard: 'leaseHolds', actions: ['markInDoubt', 'send'] }, { actions: ['markInDoubt', 'stop'] }],
        accepted: { target: 'running', actions: 'stop' },
        rejected: [
          { guard: not('isAwaited'), actions: 'ignore' },
          { guard: 'inDoubt', actions: 'retry' },
          { target: 'failed', actions: 'stop' },
        ],
        notTaken: [
          { guard: not('isAwaited'), actions: 'ignore' },
          { guard: 'inDoubt', actions: 'retry' },
          { guard: 'outOfAttempts', target: 'failed', actions: 'stop' },
          { target: 'queued', actions: 'retry' },
        ],
        overdue: { actions: ['markInDoubt', 'stop'] },
        lost: { guard: 'isAwaited', actions: ['markInDoubt', 'retry'] },
        ...ENDED_BY_EXECUTOR_OR_ADMIN,
      },
    },
    running: {
      on: { overdue: { target: 'unknown', actions: ['markInDoubt', 'stop'] }, ...ENDED_BY_EXECUTOR_OR_ADMIN },
    },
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
  const { value, context } = step(status, { attempts, awaited, inDoubt, nextStep: 'ignore' }, event);
  return { status: value, ...context };
}
