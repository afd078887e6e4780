import { Counter, Gauge, Histogram } from 'prom-client';
import type { Outcome } from '../../basics/refusals.ts';
import { Batcher, MAX_BATCH } from '../../db/batcher.ts';
import type { Call } from '../../http/operation.ts';
import type { Services } from '../../runtime/services.ts';
import type { SeatAnswer, SeatAnswers } from './answers.ts';
import { serveSeatBatch } from './batch.ts';
import type { RefusalLog } from './refusal-log.ts';
import { type SeatAction, type SeatRequest, seatRequest } from './requests.ts';

/** Takes one seat request, and answers once the batch that it joined has committed. */
export type SubmitSeat = <Action extends SeatAction>(
  call: Pick<Call, 'tokenHash' | 'access'>,
  action: Action,
) => Promise<Outcome<SeatAnswers[Action['kind']]>>;

export function seatBatcher(services: Services, refusals: RefusalLog): SubmitSeat {
  const registers = [services.metrics];
  const sizes = new Histogram({
    name: 'leasehold_batch_size',
    help: 'Seat requests in each group commit, which is one transaction that decides a batch of them',
    buckets: [1, 2, 4, 8, 16, 32, 64, MAX_BATCH],
    registers,
  });
  const batcher = new Batcher<SeatRequest, Outcome<SeatAnswer>>({
    callerOf: ({ tokenHash }) => tokenHash,
    isUrgent: ({ kind }) => kind === 'heartbeat' || kind === 'release',
    run(requests) {
      sizes.observe(requests.length);
      return services.batchDb.transaction((tx) => serveSeatBatch(tx, services, refusals, requests));
    },
  });
  new Gauge({
    name: 'leasehold_batch_pending',
    help: 'Seat requests that are not answered yet',
    registers,
    collect() {
      this.set(batcher.pending);
    },
  });
  new Counter({
    name: 'leasehold_batch_stalls_total',
    help: 'Group commits of seat requests that ran for over a second, so that the next began without waiting',
    registers,
    collect() {
      this.reset();
      this.inc(batcher.overtaken);
    },
  });
  return ((call, action) => batcher.submit(seatRequest(call, action))) as SubmitSeat;
}
