import Type from 'typebox';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Access, type Caller, isAdmin } from '../http/caller.ts';
import { listOperation, operation } from '../http/operation.ts';
import { Id, Paged, Strict } from '../http/schemas.ts';
import { findOwnRun } from '../reservations/runs.ts';
import type { Services } from '../runtime/services.ts';
import { MAX_POLL_SECONDS } from '../wakeups/long-poll.ts';
import { NewJob } from './claims.ts';
import { endJob } from './end.ts';
import { Report, reportJob } from './reports.ts';
import type { SubmitJob } from './submit.ts';
import { findJob, Job, JobIdAndStatus, JobSummary, listJobs } from './views.ts';
import { jobAwaiter } from './waiting.ts';

/** Jobs on keys need the first scope, and jobs on a seat the second. */
const SUBMITTERS: Access = { scopes: ['reservations'], orScope: 'license:read' };

const DISPOSAL = {
  indexPlans: true,
  summary: 'End an unfinished job on record, which does not stop it on its executor',
  body: Strict({ reason: Type.String({ maxLength: 1000 }) }),
  answer: Job,
  refusals: ['job_not_found', 'job_conflict', 'lease_unavailable'],
} as const;

const notAllowed = (detail: string): Refusal =>
  refuse('lease_unavailable', { reason: 'not_owner', detail, fix: 'Ask one of them.' });

export function jobOperations(services: Services, submit: SubmitJob) {
  const awaitJob = jobAwaiter(services);

  async function cancel(tx: Transaction, caller: Caller, jobId: string): Promise<Outcome<Job>> {
    const job = await findJob(tx, caller, jobId);
    if (isRefusal(job)) return job;
    if (job.user_id !== caller.userId && !isAdmin(caller))
      return notAllowed('Only its submitter or an admin cancels a job.');
    return (
      (await endJob(tx, services, jobId, { event: { type: 'cancel' } }, 'cancelled')) ?? findJob(tx, caller, jobId)
    );
  }

  async function dispose(tx: Transaction, caller: Caller, jobId: string, reason: string): Promise<Outcome<Job>> {
    if (reason.trim() === '') return invalid('reason must not be blank');
    const job = await findJob(tx, caller, jobId);
    if (isRefusal(job)) return job;
    if (!job.ended_at && !job.may_dispose)
      return notAllowed('Only the owner of all its keys or an admin disposes of a job.');
    // An owner's name is for admins alone, and the submitter reads this.
    const note = `Disposed of by ${isAdmin(caller) ? caller.userId : 'the owner of its keys'}: ${reason}`;
    return (
      (await endJob(tx, services, jobId, { event: { type: 'dispose' }, note }, 'disposed')) ??
      findJob(tx, caller, jobId)
    );
  }

  return [
    operation({
      route: 'POST /jobs',
      summary: 'Submit a job under keys that a run holds, or under a licence seat',
      description:
        'Give `run_id` and `keys`, or `seat`. One that the executor does not serve is `invalid_request`, as is text with ' +
        'a NUL or a lone surrogate. The body may have 64 KiB. A repeat with the same `Idempotency-Key` and fields, in ' +
        'any order, answers the first job as it is now. Past 2,048 waiting submissions, a process answers `overloaded`',
      ...SUBMITTERS,
      body: NewJob,
      answer: JobIdAndStatus,
      refusals: [
        'fenced',
        'executor_not_found',
        'run_not_found',
        'lease_unavailable',
        'authorization_not_found',
        'unsupported_authorization_type',
      ],
      handlesRepeats: true,
      serve: submit,
    }),
    listOperation({
      route: 'GET /jobs',
      indexPlans: true,
      summary: "List the caller's jobs, or everyone's for an admin, the newest first",
      ...SUBMITTERS,
      query: Paged({
        run_id: Type.String({ ...Id, description: "The jobs of every run of this run's lineage" }),
        unfinished: Type.Boolean({ description: 'Queued, running or unknown' }),
        status: Job.properties.status,
        executor: Id,
        prefix: Type.String({
          maxLength: 255,
          description:
            "Jobs on keys under it, by the holders in its latest 2,000 log entries. Its owner sees others' too",
        }),
      }),
      rows: { jobs: JobSummary },
      refusals: ['run_not_found'],
      async read(tx, query, caller) {
        const { run_id } = query;
        const run =
          run_id === undefined ? undefined : await findOwnRun(tx, caller, run_id, { anyUser: isAdmin(caller) });
        return isRefusal(run) ? run : listJobs(tx, caller, { ...query, lineageId: run?.lineageId });
      },
    }),
    operation({
      route: 'GET /jobs/:id',
      summary: 'Show a job, or wait for it to end',
      description:
        'Its submitter and admins see it, and so does the owner of one of its keys, if it had not ended when that ' +
        'ownership began',
      ...SUBMITTERS,
      query: Strict({ wait_seconds: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_POLL_SECONDS })) }),
      answer: Job,
      refusals: ['job_not_found'],
      serve: (call) => awaitJob(call, call.params.id, call.query.wait_seconds ?? 0),
    }),
    operation({
      route: 'POST /jobs/:id/cancel',
      indexPlans: true,
      summary: 'Cancel a job that is still queued',
      ...SUBMITTERS,
      answer: Job,
      refusals: ['job_not_found', 'job_conflict', 'lease_unavailable'],
      handlesRepeats: true,
      run: (tx, caller, { params }) => cancel(tx, caller, params.id),
    }),
    operation({
      route: 'POST /jobs/:id/report',
      summary: "Say how a job ended, with the job's `report_token` as the Bearer token",
      description:
        'The body may have 64 KiB. A number in `result` beyond ±(2⁵³ − 1) becomes a string of its digits. A NUL or a ' +
        "lone surrogate is refused, so the client's `reportJob` sends each as U+FFFD",
      scopes: [],
      body: Report,
      answer: JobIdAndStatus,
      refusals: ['job_conflict'],
      handlesRepeats: true,
      serve: (call) =>
        services.db.transaction((tx) => reportJob(tx, services, call.params.id, call), { indexPlans: true }),
    }),
    operation({
      ...DISPOSAL,
      route: 'POST /jobs/:id/dispose',
      scopes: ['reservations'],
      orScope: 'admin',
      run: (tx, caller, { params, body }) => dispose(tx, caller, params.id, body.reason),
    }),
    operation({
      ...DISPOSAL,
      route: 'POST /admin/jobs/:id/dispose',
      run: (tx, caller, { params, body }) => dispose(tx, caller, params.id, body.reason),
    }),
  ];
}
