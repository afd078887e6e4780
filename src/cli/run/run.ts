/**
 * `leasehold run`: acquire, run a command, wait for its jobs, release.
 *
 * The promise: nothing that the command started outlives the leases by more than a check-in and the grace, and
 * however this process ends, short of a KILL, it leaves no waiter and no lease. After a KILL the lease stays, since
 * nobody knows what state the bed was left in.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, retryDelayMs } from '../../client/api.ts';
import { type Bed, type BedRequest, Beds } from '../../client/beds.ts';
import { LeaseholdError } from '../../client/errors.ts';
import { Reservations, type Run } from '../../client/reservations.ts';
import { exitCodeFor } from '../processes/messages.ts';
import { SignalRelay } from '../processes/signal-relay.ts';
import { SupervisedCommand } from '../processes/supervised-command.ts';
import { HeldLeases } from './held-leases.ts';
import { notice } from './notice.ts';

/** The beds were taken or closed, or the wait for them ended. This is EX_TEMPFAIL, so CI can be told to retry on it. */
const NOT_ACQUIRED = 75;
const LEASE_LOST = 76;
const REACH_SERVER_MS = 60_000;

interface RunPlan {
  readonly wanted: BedRequest;
  readonly command: readonly string[];
  readonly graceSeconds: number;
}

class StillRunning extends Error {}

type Grant = Run & { readonly beds?: Bed[]; readonly conclusion?: string };

function acquireOnce(api: Api, request: BedRequest, signal: AbortSignal, idempotencyKey: string): Promise<Grant> {
  const onWaiting = ({ conclusion, position }: Grant): void =>
    notice(conclusion ?? `Waiting, at position ${position} in the queue.`);
  const options = { signal, idempotencyKey, onWaiting };
  const { beds, need, keys = [], wait_seconds, label } = request;
  if (beds || need) return new Beds(api).acquire(request, options);
  return new Reservations(api).acquire(keys, { ...options, waitSeconds: wait_seconds, label });
}

/** Outlasts a restart of the server. The tries share one key, so they make one run between them. */
async function acquire(api: Api, request: BedRequest, signal: AbortSignal): Promise<Grant> {
  const idempotencyKey = randomUUID();
  const giveUpAt = performance.now() + REACH_SERVER_MS;
  for (let failures = 1; ; failures++) {
    try {
      return await acquireOnce(api, request, signal, idempotencyKey);
    } catch (error) {
      if (!(error instanceof LeaseholdError && error.transient) || performance.now() > giveUpAt) throw error;
      if (failures === 1) notice(`${error.body.detail ?? error.code} Trying again for up to a minute.`);
      await sleep(retryDelayMs(failures), undefined, { signal });
    }
  }
}

function isUnavailable(error: unknown): error is LeaseholdError {
  if (!(error instanceof LeaseholdError)) return false;
  return (
    error.code.startsWith('wait_') || ['held', 'queued', 'job_unfinished', 'closed'].includes(error.body.reason ?? '')
  );
}

async function runCommand(grant: Grant, leases: HeldLeases, relay: SignalRelay, plan: RunPlan): Promise<number> {
  const env = { ...process.env, LEASEHOLD_RUN_ID: grant.run_id, LEASEHOLD_BEDS: JSON.stringify(grant.beds ?? []) };
  const command = new SupervisedCommand(plan.command, { env, graceMs: plan.graceSeconds * 1000 });
  relay.relayTo(command);
  const ending = await Promise.race([command.exited, leases.lost]);
  if (typeof ending === 'string') notice(`${ending}\nEnding the command.`);
  // What the command left running in the background must not reach the bed's next holder either.
  const survivors = await command.end();
  if (survivors.length > 0) throw new StillRunning(survivors.join('; '));
  if (typeof ending === 'string') return LEASE_LOST;

  // Whoever asked for a stop will not wait long, and a bed whose job is running is given to nobody anyway.
  if (relay.stoppedBy) return ending;
  const stop = relay.nextStop();
  const done = new AbortController();
  const jobs = leases.awaitJobs(AbortSignal.any([stop, done.signal])).catch((error: Error) => {
    if (!stop.aborted && !done.signal.aborted) throw error;
  });
  await Promise.race([jobs, leases.lost]).finally(() => done.abort());
  return relay.stoppedBy ? ending || exitCodeFor(relay.stoppedBy) : ending;
}

async function release(grant: Grant, leases: HeldLeases, relay: SignalRelay, code: number): Promise<number> {
  try {
    const loss = await leases.release(relay.nextStop());
    if (code !== LEASE_LOST) notice(loss ?? `Released what ${grant.run_id} held.`);
    return loss ? LEASE_LOST : code;
  } catch (error) {
    notice(`The release failed: ${error instanceof Error ? error.message : error}`);
    notice(
      `${grant.run_id} may still hold its leases. To release its beds: leasehold bed release --run ${grant.run_id}`,
    );
    return code || 1;
  }
}

/** Resolves to the exit code. */
export async function runWithLeases(api: Api, plan: RunPlan): Promise<number> {
  const relay = new SignalRelay();
  let grant: Grant;
  try {
    grant = await acquire(api, plan.wanted, relay.nextStop());
  } catch (error) {
    if (relay.stoppedBy) return exitCodeFor(relay.stoppedBy);
    if (!isUnavailable(error)) throw error;
    const { reason = error.code, detail, fix } = error.body;
    notice([`Not acquired (${reason}): ${detail}`, ...(fix ? [fix] : [])].join('\n'));
    return NOT_ACQUIRED;
  }

  const names = [...(grant.beds ?? []).map(({ name }) => name), ...(plan.wanted.keys ?? [])];
  notice(`${grant.run_id} holds ${names.join(', ')}.`);
  const leases = new HeldLeases(api, grant);
  try {
    return await release(grant, leases, relay, await runCommand(grant, leases, relay, plan));
  } catch (error) {
    if (!(error instanceof StillRunning)) {
      notice(error instanceof Error ? error.message : `${error}`);
      return release(grant, leases, relay, 1);
    }
    leases.stopWatching();
    notice(`Nothing is released, since this could not be ended: ${error.message}.`);
    return 1;
  }
}
