/** A clean-up or a check: Leasehold takes the whole bed, sends one fenced job, and releases the bed when that has ended. */
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import type { Bed } from '../../beds/inventory/bed.ts';
import { keysOfBed } from '../../beds/inventory/bed-keys.ts';
import { queryOne } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { enqueue } from '../../jobs/enqueue.ts';
import { findExecutor } from '../../jobs/executors.ts';
import { readLeases } from '../../leases/rows.ts';
import { readKeysOfLineage } from '../../reservations/context/rows.ts';
import { endCleaning } from '../../reservations/keys/closures.ts';
import { LEASEHOLD_USER_ID } from '../../reservations/own-user.ts';
import type { Request } from '../../reservations/rules/requests.ts';
import type { RunServices } from '../answer.ts';
import { startOwnRun } from './own-runs.ts';

type Kind = 'cleanup' | 'check';
const NOUNS = { cleanup: 'clean-up', check: 'check' } as const;

interface Underway {
  readonly kind: Kind;
  readonly jobId: string;
  readonly status: string;
  readonly ended: boolean;
  readonly runId: string;
  readonly lineageId: string;
}

const READ_UNDERWAY = `
  select job_kind as kind, job_id as "jobId", job.* from bed_care, lateral (
    select status, ended_at is not null as ended, run_id as "runId", lineage_id as "lineageId" from jobs
    where id = job_id limit 1) job
  where prefix = $1`;

/** A failure leaves an earlier quarantine's reason as it is, and no check lifts one for something that is still running. */
async function verdictOn(tx: Transaction, prefix: string, kind: Kind, failure: string | undefined): Promise<Request[]> {
  const [quarantine] = await tx.query<{ still_running: boolean }>(
    "select still_running from closures where prefix = $1 and kind = 'quarantine'",
    [prefix],
  );
  if (failure) return quarantine ? [] : [{ op: 'quarantine', prefix, reason: `Its ${NOUNS[kind]} ${failure}` }];
  return kind === 'check' && quarantine?.still_running === false ? [{ op: 'unquarantine', prefix }] : [];
}

export async function beginCare(
  tx: Transaction,
  services: RunServices,
  prefix: string,
  bed: Bed | undefined,
  kind: Kind,
): Promise<Outcome<unknown>> {
  const care = bed?.[kind];
  // A new inventory may have taken the bed or its clean-up away.
  if (!bed || !care) return endCleaning(tx, services.wakeups, prefix);
  if (kind === 'check') {
    tx.send('update bed_care set check_due_at = leasehold_now() + make_interval(secs => $2) where prefix = $1', [
      prefix,
      bed.check?.every_seconds,
    ]);
  }
  const executor = await findExecutor(tx, care.executor);
  if (isRefusal(executor) || executor.disabled) {
    endCleaning(tx, services.wakeups, prefix);
    const requests = await verdictOn(tx, prefix, kind, `could not be sent, since ${care.executor} is disabled.`);
    return requests.length > 0 && startOwnRun(tx, services, { requests });
  }

  const keys = keysOfBed(bed);
  const run = await startOwnRun(tx, services, { requests: [{ op: 'acquire', keys }], label: NOUNS[kind] });
  if (isRefusal(run)) return run;
  const [leases, { jobId }] = await Promise.all([
    readLeases(tx, keys),
    queryOne<{ jobId: string }>(
      tx,
      `insert into bed_care (prefix, job_id, job_kind) values ($1, new_id('job'), $2)
       on conflict (prefix) do update set job_id = excluded.job_id, job_kind = excluded.job_kind returning job_id as "jobId"`,
      [prefix, kind],
    ),
  ]);
  const { name, labels, devices, addresses } = bed;
  const job = {
    jobId,
    executorId: executor.executor_id,
    userId: LEASEHOLD_USER_ID,
    runId: run.run_id,
    lineageId: run.lineage_id,
    fences: [...leases.values()].map(({ key, generation }) => ({ key, token: generation })),
    payload: JSON.stringify({ kind, bed: { name, labels, devices, addresses } }),
    deadlineSeconds: care.timeout_seconds,
  };
  return enqueue(tx, [job], Date.parse(run.created_at));
}

/** A job that is past its deadline may still be running, so the bed is quarantined and stays held until it ends. */
export async function concludeCare(tx: Transaction, services: RunServices, prefix: string): Promise<Outcome<unknown>> {
  const { kind, jobId, status, ended, runId, lineageId } = await queryOne<Underway>(tx, READ_UNDERWAY, [prefix]);
  const outcome = ended ? `ended as ${status}` : 'is past its deadline';
  const failure = status === 'succeeded' ? undefined : `${outcome}. See: leasehold job status ${jobId}`;
  const requests = await verdictOn(tx, prefix, kind, failure);
  if (ended) {
    tx.send('update bed_care set job_id = null, job_kind = null where prefix = $1', [prefix]);
    const keys = await readKeysOfLineage(tx, lineageId);
    if (keys.length > 0) requests.push({ op: 'release', keys });
    if (kind === 'cleanup') endCleaning(tx, services.wakeups, prefix);
  }
  return requests.length > 0 && startOwnRun(tx, services, { requests, predecessor: runId });
}
