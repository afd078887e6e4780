/** Submissions that arrive together share one transaction, which checks their leases, records them and enqueues them. */
import type { Static } from 'typebox';
import { hasLargeNumber } from '../basics/json.ts';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { LOCKED } from '../db/batcher.ts';
import { isUniqueViolation } from '../db/faults.ts';
import { prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Call } from '../http/operation.ts';
import { type KeyedRequest, keyedRequest, UsedKeys } from '../idempotency/keys.ts';
import { checkAccess, readCallers } from '../identity/callers.ts';
import type { Services } from '../runtime/services.ts';
import type { Settings } from '../settings/settings.ts';
import { checkClaim, checkStop, claimOf, type JobClaim, keysOfClaim, type NewJob, readClaimFacts } from './claims.ts';
import { type AcceptedJob, enqueue } from './enqueue.ts';
import { readExecutors } from './executors.ts';
import { fencedBatcher, type LeaseRows } from './fences.ts';
import type { JobIdAndStatus } from './views.ts';

const MAX_PENDING = 2048;

interface Submission {
  readonly tokenHash: string;
  readonly executor: string;
  readonly claim: JobClaim;
  readonly payload: string;
  readonly deadlineSeconds: number | undefined;
  readonly keyed: KeyedRequest | undefined;
}

// Descending, since they are taken from the end.
const NEW_IDS = prepared(`select new_id('job') as id from generate_series(1, $1) order by 1 desc`);
const READ_STATUS = prepared('select status from jobs where id = $1');

async function serveBatch(
  tx: Transaction,
  settings: Settings,
  locking: Promise<LeaseRows>,
  batch: Submission[],
): Promise<(Outcome<JobIdAndStatus> | typeof LOCKED)[]> {
  const [rows, callers, executors, facts, used, ids] = await Promise.all([
    locking,
    readCallers(tx, settings, batch),
    readExecutors(tx, [...new Set(batch.map(({ executor }) => executor))]),
    readClaimFacts(
      tx,
      batch.map(({ claim }) => claim),
    ),
    UsedKeys.read(
      tx,
      'job',
      batch.flatMap(({ keyed }) => keyed ?? []),
    ),
    tx.query<{ id: string }>(NEW_IDS, [batch.length]),
  ]);
  const accepted: AcceptedJob[] = [];

  async function decide(submission: Submission): Promise<Outcome<JobIdAndStatus> | typeof LOCKED> {
    const { claim, keyed } = submission;
    const caller = checkAccess(callers.get(submission.tokenHash), {
      scopes: ['seat' in claim ? 'license:read' : 'reservations'],
    });
    if (isRefusal(caller)) return caller;
    const first = keyed && used.find(caller.userId, keyed);
    if (isRefusal(first)) return first;
    if (first) {
      // A job that was accepted earlier in this batch has no row yet.
      const [job] = await tx.query<Pick<JobIdAndStatus, 'status'>>(READ_STATUS, [first]);
      return { job_id: first, status: job?.status ?? 'queued' };
    }
    const executor = executors.get(submission.executor);
    if (!executor) return refuse('executor_not_found');
    if (executor.disabled) return refuse('executor_not_found', { detail: 'This executor is disabled.' });
    if (keysOfClaim(claim).some(rows.isBusy)) return LOCKED;
    const checked = checkClaim(caller, claim, executor, rows, facts);
    if (isRefusal(checked)) return checked;
    const stop = facts.anyStop ? await checkStop(tx, caller, claim) : undefined;
    if (stop) return stop;

    const { id: jobId } = ids.pop() as { id: string };
    accepted.push({ jobId, executorId: executor.executor_id, userId: caller.userId, ...submission, ...checked });
    if (keyed) used.add(caller.userId, keyed, jobId);
    return { job_id: jobId, status: 'queued' };
  }

  const results = [];
  for (const submission of batch) results.push(await decide(submission));
  used.save(tx);
  await enqueue(tx, accepted, rows.now);
  return results;
}

export type SubmitJob = (call: Call<string, Static<typeof NewJob>>) => Promise<Outcome<JobIdAndStatus>>;

export function jobSubmitter(services: Services): SubmitJob {
  const batcher = fencedBatcher<Submission, Outcome<JobIdAndStatus>>(services.jobDb, {
    maxPending: MAX_PENDING,
    callerOf: ({ tokenHash }) => tokenHash,
    keysOf: ({ claim }) => keysOfClaim(claim),
    serve: (tx, locking, batch) => serveBatch(tx, services.settings, locking, batch),
  });

  return async ({ body, tokenHash, idempotencyKey }) => {
    const claim = claimOf(body);
    if (isRefusal(claim)) return claim;
    if (hasLargeNumber(body.payload)) {
      return refuse('invalid_request', {
        detail: `payload must not hold a number beyond ±${Number.MAX_SAFE_INTEGER}, which would be rounded`,
        fix: 'Send it as a string.',
      });
    }
    const { payload = null, deadline_seconds } = body;
    const submission: Submission = {
      tokenHash,
      executor: body.executor,
      claim,
      payload: JSON.stringify(payload),
      deadlineSeconds: deadline_seconds,
      keyed: idempotencyKey
        ? keyedRequest(idempotencyKey, [body.executor, claim, payload, ...(deadline_seconds ? [deadline_seconds] : [])])
        : undefined,
    };
    // When another server was first with the same idempotency key, a second try finds its job.
    return batcher
      .submit(submission)
      .catch((error) => (isUniqueViolation(error) ? batcher.submit(submission) : Promise.reject(error)));
  };
}
