/** Submissions that arrive together share one transaction, which checks their leases, records them and enqueues them. */
import { randomUUID } from 'node:crypto';
import type { Static } from 'typebox';
import { LOCKED } from '../db/batcher.ts';
import { isUniqueViolation } from '../db/faults.ts';
import { columns, prepared, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Call } from '../http/operation.ts';
import { admit, type Callers } from '../identity/callers.ts';
import { canonicalJson, hasLargeNumber } from '../json.ts';
import { addPins } from '../leases/pins.ts';
import { isRefusal, type Outcome, refuse } from '../refusals.ts';
import { hashSecret } from '../secrets.ts';
import type { Services } from '../services.ts';
import { issueTickets } from '../tickets.ts';
import { type Claim, checkStop, claimOf, keysOf, type NewJob, type Proof, prove, readClaimFacts } from './claims.ts';
import { readExecutors } from './executors.ts';
import { fencedBatcher, type LeaseRows } from './fences.ts';
import type { Receipt } from './views.ts';

const MAX_PENDING = 2048;

interface Submission {
  readonly tokenHash: string;
  readonly executor: string;
  readonly claim: Claim;
  readonly payload: string;
  readonly idempotencyHash: string | undefined;
  readonly requestHash: string | undefined;
}

interface Accepted extends Submission, Proof {
  readonly jobId: string;
  readonly executorId: string;
  readonly userId: string;
  readonly ticket: string;
}

type Earlier = Receipt & Pick<Submission, 'requestHash'>;

const NEW_IDS = prepared(`select new_id('job') as id from generate_series(1, $1) order by 1 desc`);
const READ_EARLIER = prepared(`
  select j.user_id || ' ' || j.idempotency_hash as slot, j.id as job_id, j.status, j.request_hash as "requestHash"
  from jobs j where idempotency_hash = any($1) and idempotency_hash is not null`);
const INSERT = prepared(`
  insert into jobs (id, executor_id, user_id, run_id, lineage_id, payload, idempotency_hash, request_hash, ticket, fences,
    created_at)
  select *, from_epoch_ms($11) from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[],
    $7::text[], $8::text[], $9::uuid[], $10::jsonb[])`);

/** The jobs that were submitted with these idempotency keys, by user and key. */
async function readEarlier(sql: Sql, batch: readonly Submission[]): Promise<Map<string, Earlier>> {
  const hashes = batch.flatMap(({ idempotencyHash }) => idempotencyHash ?? []);
  const rows = hashes.length > 0 ? await sql.query<Earlier & { slot: string }>(READ_EARLIER, [hashes]) : [];
  return new Map(rows.map((row) => [row.slot, row]));
}

function repeat({ job_id, status, requestHash }: Earlier, submission: Submission): Outcome<Receipt> {
  if (requestHash === submission.requestHash) return { job_id, status };
  return refuse('idempotency_conflict', { detail: 'This Idempotency-Key was used for another job.' });
}

async function enqueue(tx: Transaction, { queue }: Services, jobs: readonly Accepted[], now: number): Promise<void> {
  if (jobs.length === 0) return;
  tx.send(INSERT, [
    ...columns(jobs, [
      'jobId',
      'executorId',
      'userId',
      'runId',
      'lineageId',
      'payload',
      'idempotencyHash',
      'requestHash',
      'ticket',
    ]),
    jobs.map(({ fences }) => JSON.stringify(fences)),
    now,
  ]);
  addPins(
    tx,
    jobs.flatMap(({ jobId, lineageId: holder, fences }) =>
      holder === null ? [] : fences.map(({ key, token }) => ({ key, jobId, holder, generation: token })),
    ),
  );
  const tickets = jobs.map((job) => ({
    id: job.ticket,
    recipientId: job.executorId,
    subjectId: job.jobId,
    delaySeconds: 0,
  }));
  await issueTickets(queue, tx, tickets);
}

async function serveBatch(
  tx: Transaction,
  services: Services,
  identity: Callers,
  locking: Promise<LeaseRows>,
  batch: Submission[],
): Promise<(Outcome<Receipt> | typeof LOCKED)[]> {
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
  const accepted: Accepted[] = [];

  async function decide(submission: Submission): Promise<Outcome<Receipt> | typeof LOCKED> {
    const { claim, idempotencyHash, requestHash } = submission;
    const caller = admit(callers.get(submission.tokenHash), {
      scopes: ['seat' in claim ? 'license:read' : 'reservations'],
    });
    if (isRefusal(caller)) return caller;
    const slot = `${caller.userId} ${idempotencyHash}`;
    const first = earlier.get(slot);
    if (first) return repeat(first, submission);
    const executor = executors.get(submission.executor);
    if (!executor) return refuse('executor_not_found');
    if (executor.disabled) return refuse('executor_not_found', { detail: 'This executor is disabled.' });
    if (keysOf(claim).some(rows.isBusy)) return LOCKED;
    const proof = prove(caller, claim, executor, rows, facts);
    if (isRefusal(proof)) return proof;
    const stop = facts.anyStop ? await checkStop(tx, caller, claim) : undefined;
    if (stop) return stop;

    const { id: jobId } = ids.pop() as { id: string };
    accepted.push({
      ...submission,
      ...proof,
      jobId,
      executorId: executor.executor_id,
      userId: caller.userId,
      ticket: randomUUID(),
    });
    if (idempotencyHash) earlier.set(slot, { job_id: jobId, status: 'queued', requestHash });
    return { job_id: jobId, status: 'queued' };
  }

  const results = [];
  for (const submission of batch) results.push(await decide(submission));
  await enqueue(tx, services, accepted, rows.now);
  return results;
}

export type JobDesk = (call: Call<string, Static<typeof NewJob>>) => Promise<Outcome<Receipt>>;

export function openJobDesk(services: Services, identity: Callers): JobDesk {
  const batcher = fencedBatcher<Submission, Outcome<Receipt>>(services.jobDb, {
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
