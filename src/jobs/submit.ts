/** Submissions that arrive together share one transaction, which checks their leases, records them and enqueues them. */
import type { Static } from 'typebox';
import { canonicalJson, hasLargeNumber } from '../basics/json.ts';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { LOCKED } from '../db/batcher.ts';
import { isUniqueViolation } from '../db/faults.ts';
import { prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Call } from '../http/operation.ts';
import { admit, type Callers } from '../identity/callers.ts';
import type { Services } from '../runtime/services.ts';
import { type Claim, checkStop, claimOf, keysOf, type NewJob, prove, readClaimFacts } from './claims.ts';
import { type AcceptedJob, enqueue } from './enqueue.ts';
import { readExecutors } from './executors.ts';
import { fencedBatcher, type LeaseRows } from './fences.ts';
import type { JobIdAndStatus } from './views.ts';

const MAX_PENDING = 2048;

interface Submission {
  readonly tokenHash: string;
  readonly executor: string;
  readonly claim: Claim;
  readonly payload: string;
  readonly idempotencyHash: string | undefined;
  readonly requestHash: string | undefined;
}

type Earlier = JobIdAndStatus & Pick<Submission, 'requestHash'>;

// Descending, since they are taken from the end.
const NEW_IDS = prepared(`select new_id('job') as id from generate_series(1, $1) order by 1 desc`);
const READ_EARLIER = prepared(`
  select j.user_id || ' ' || j.idempotency_hash as slot, j.id as job_id, j.status, j.request_hash as "requestHash"
  from jobs j where idempotency_hash = any($1) and idempotency_hash is not null`);

/** The jobs that were submitted with these idempotency keys, by user and key. */
async function readEarlier(sql: Sql, batch: readonly Submission[]): Promise<Map<string, Earlier>> {
  const hashes = batch.flatMap(({ idempotencyHash }) => idempotencyHash ?? []);
  const rows = hashes.length > 0 ? await sql.query<Earlier & { slot: string }>(READ_EARLIER, [hashes]) : [];
  return new Map(rows.map((row) => [row.slot, row]));
}

function answerRepeat({ job_id, status, requestHash }: Earlier, submission: Submission): Outcome<JobIdAndStatus> {
  if (requestHash === submission.requestHash) return { job_id, status };
  return refuse('idempotency_conflict', { detail: 'This Idempotency-Key was used for another job.' });
}

async function serveBatch(
  tx: Transaction,
  services: Services,
  identity: Callers,
  locking: Promise<LeaseRows>,
  batch: Submission[],
): Promise<(Outcome<JobIdAndStatus> | typeof LOCKED)[]> {
  const [rows, callers, executors, facts, earlier, ids] = await Promise.all([
    locking,
    identity.read(tx, [...new Set(batch.map(({ tokenHash }) => tokenHash))]),
    readExecutors(tx, [...new Set(batch.map(({ executor }) => executor))]),
    readClaimFacts(
      tx,
      batch.map(({ claim }) => claim),
    ),
    readEarlier(tx, batch),
    tx.query<{ id: string }>(NEW_IDS, [batch.length]),
  ]);
  const accepted: AcceptedJob[] = [];

  async function decide(submission: Submission): Promise<Outcome<JobIdAndStatus> | typeof LOCKED> {
    const { claim, idempotencyHash, requestHash } = submission;
    const caller = admit(callers.get(submission.tokenHash), {
      scopes: ['seat' in claim ? 'license:read' : 'reservations'],
    });
    if (isRefusal(caller)) return caller;
    const slot = `${caller.userId} ${idempotencyHash}`;
    const first = earlier.get(slot);
    if (first) return answerRepeat(first, submission);
    const executor = executors.get(submission.executor);
    if (!executor) return refuse('executor_not_found');
    if (executor.disabled) return refuse('executor_not_found', { detail: 'This executor is disabled.' });
    if (keysOf(claim).some(rows.isBusy)) return LOCKED;
    const proof = prove(caller, claim, executor, rows, facts);
    if (isRefusal(proof)) return proof;
    const stop = facts.anyStop ? await checkStop(tx, caller, claim) : undefined;
    if (stop) return stop;

    const { id: jobId } = ids.pop() as { id: string };
    accepted.push({ ...submission, ...proof, jobId, executorId: executor.executor_id, userId: caller.userId });
    if (idempotencyHash) earlier.set(slot, { job_id: jobId, status: 'queued', requestHash });
    return { job_id: jobId, status: 'queued' };
  }

  const results = [];
  for (const submission of batch) results.push(await decide(submission));
  await enqueue(tx, services, accepted, rows.now);
  return results;
}

export type JobDesk = (call: Call<string, Static<typeof NewJob>>) => Promise<Outcome<JobIdAndStatus>>;

export function openJobDesk(services: Services, identity: Callers): JobDesk {
  const batcher = fencedBatcher<Submission, Outcome<JobIdAndStatus>>(services.jobDb, {
    maxPending: MAX_PENDING,
    keysOf: ({ claim }) => keysOf(claim),
    serve: (tx, locking, batch) => serveBatch(tx, services, identity, locking, batch),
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
    const { payload = null } = body;
    const submission: Submission = {
      tokenHash,
      executor: body.executor,
      claim,
      payload: JSON.stringify(payload),
      idempotencyHash: idempotencyKey && hashSecret(idempotencyKey),
      requestHash: idempotencyKey && hashSecret(canonicalJson([body.executor, claim, payload])),
    };
    // When another server was first with the same idempotency key, a second look finds its job.
    return batcher
      .submit(submission)
      .catch((error) => (isUniqueViolation(error) ? batcher.submit(submission) : Promise.reject(error)));
  };
}
