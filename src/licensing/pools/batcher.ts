import type { Outcome } from '../../basics/refusals.ts';
import { Batcher } from '../../db/batcher.ts';
import type { Call } from '../../http/operation.ts';
import type { Services } from '../../runtime/services.ts';
import type { LeaseAnswer } from '../seats/answers.ts';
import type { RefusalLog } from '../seats/refusal-log.ts';
import { hashId, type PoolAcquire } from '../seats/requests.ts';
import { type PoolRequest, servePoolBatch } from './batch.ts';

export type SubmitPool = (
  call: Pick<Call, 'tokenHash' | 'access'>,
  body: PoolAcquire,
  signal?: AbortSignal,
) => Promise<Outcome<LeaseAnswer>>;

/** Pool acquires have batches of their own, so that no heartbeat waits for the search of a large pool. */
export function poolBatcher({ batchDb, settings }: Services, refusals: RefusalLog): SubmitPool {
  const batcher = new Batcher<PoolRequest, Outcome<LeaseAnswer>>({
    callerOf: ({ tokenHash }) => tokenHash,
    run: (requests) => batchDb.transaction((tx) => servePoolBatch(tx, settings, refusals, requests)),
  });
  return ({ tokenHash, access }, body, signal) =>
    batcher.submit({
      tokenHash,
      access,
      body,
      signal,
      deviceHash: hashId(body.device_id),
      instanceHash: hashId(body.instance_id),
    });
}
