import type { Outcome } from '../../basics/refusals.ts';
import type { Call } from '../../http/operation.ts';
import { lockLeases } from '../../leases/rows.ts';
import type { Services } from '../../runtime/services.ts';
import type { SeatAnswers } from './answers.ts';
import { serveSeatBatch } from './batch.ts';
import type { SubmitSeat } from './batcher.ts';
import type { RefusalLog } from './refusal-log.ts';
import { type Device, seatRequest } from './requests.ts';

type Answer = Outcome<SeatAnswers['transfer']>;
export type Transfer = (call: Call<string, Device>) => Promise<Answer>;

/**
 * A late repeat of a transfer would take the seat back from whichever device has it by then. So one with an
 * `Idempotency-Key` is a batch of its own, in the transaction that stores the key.
 */
export function seatTransfer(services: Services, refusals: RefusalLog, submitSeat: SubmitSeat): Transfer {
  return (call) => {
    const action = { kind: 'transfer', body: call.body } as const;
    if (call.idempotencyKey === undefined) return submitSeat(call, action);
    return call.transact(async (tx) => {
      await lockLeases(tx, [call.body.authorization_id]);
      const [answer] = await serveSeatBatch(tx, services, refusals, [seatRequest(call, action)]);
      // The row is this transaction's own, so it was not skipped as locked.
      return answer as Answer;
    });
  };
}
