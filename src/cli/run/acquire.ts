import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, retryDelayMs } from '../../client/api.ts';
import { type Bed, type BedRequest, Beds } from '../../client/beds.ts';
import { hasCode, isTransient } from '../../client/errors.ts';
import { Reservations, type Run } from '../../client/reservations.ts';
import { enclosingRuns, refuseSharing, withoutDeadlock } from './nesting.ts';
import { notice } from './notice.ts';

const REACH_SERVER_MS = 60_000;

export type Grant = Run & { readonly beds?: Bed[]; readonly conclusion?: string };

function acquireOnce(api: Api, request: BedRequest, signal: AbortSignal, idempotencyKey: string): Promise<Grant> {
  const onWaiting = ({ conclusion, position }: Grant): void =>
    notice(conclusion ?? `Waiting, at position ${position} in the queue.`);
  const options = { signal, idempotencyKey, onWaiting };
  const {
    bed,
    need,
    match,
    keys = [],
    wait_seconds,
    label,
    predecessor,
    checks_in,
    accept_reclaim,
    priority,
  } = request;
  if (bed !== undefined || need || match) return new Beds(api).acquire(request, options);
  const terms = { checks_in, accept_reclaim, priority };
  return new Reservations(api).acquire(keys, { ...options, waitSeconds: wait_seconds, label, predecessor, terms });
}

/** Outlasts a restart of the server. The tries share one key, so they make one run between them. */
async function acquireWithRetries(api: Api, request: BedRequest, signal: AbortSignal): Promise<Grant> {
  const idempotencyKey = randomUUID();
  const giveUpAt = performance.now() + REACH_SERVER_MS;
  for (let failures = 1; ; failures++) {
    try {
      return await acquireOnce(api, request, signal, idempotencyKey);
    } catch (error) {
      if (!isTransient(error) || performance.now() > giveUpAt) throw error;
      if (failures === 1) notice(`${error.body.detail ?? error.code} Trying again for up to a minute.`);
      await sleep(retryDelayMs(failures), undefined, { signal });
    }
  }
}

/** A nested run joins the lineage of the run around it, unless that is another user's or another server's. */
export async function acquire(api: Api, request: BedRequest, signal: AbortSignal): Promise<Grant> {
  const [predecessor] = enclosingRuns();
  const grant = await acquireWithRetries(api, { ...request, predecessor }, signal).catch((error) => {
    if (!hasCode(error, 'run_not_found')) throw error;
    return withoutDeadlock(request.wait_seconds, (wait_seconds) =>
      acquireWithRetries(api, { ...request, wait_seconds }, signal),
    );
  });
  const refusal = refuseSharing(grant);
  if (!refusal) return grant;
  await new Reservations(api).cancel(grant);
  throw refusal;
}
