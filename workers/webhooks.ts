/** Sends webhooks, at least once each: an attempt whose outcome is not recorded is made again. */
import { Counter } from 'prom-client';
import { Batcher } from '../src/db/batcher.ts';
import type { Services } from '../src/runtime/services.ts';
import {
  type DeliveryAttempt,
  type OutgoingDelivery,
  readOutgoingDeliveries,
  recordAttempts,
} from '../src/webhooks/attempts.ts';
import type { HttpSender, SendResult } from './http-sender.ts';
import type { TaskHandler } from './queue-workers.ts';

type AttemptOutcome = Omit<DeliveryAttempt, 'task'>;

/** The answer's body is not kept: the status alone counts. */
function interpret(result: SendResult): AttemptOutcome {
  if (result.kind === 'answered') {
    const { status } = result;
    return { outcome: status >= 200 && status < 300 ? 'delivered' : 'missed', note: `It answered ${status}.` };
  }
  const what = result.kind === 'unreached' ? 'could not be reached' : 'gave no answer';
  return { outcome: 'missed', note: `It ${what} (${result.cause}).` };
}

export function deliveryHandler({ db, metrics }: Services, sender: HttpSender): TaskHandler {
  const counter = new Counter({
    name: 'leasehold_webhook_attempts_total',
    help: 'Attempts to deliver a webhook, by what came of them',
    labelNames: ['outcome'],
    registers: [metrics],
  });
  const recorder = new Batcher<DeliveryAttempt, void>({
    maxBatch: 256,
    maxPending: Number.POSITIVE_INFINITY,
    async run(attempts) {
      await db.transaction((tx) => recordAttempts(tx, attempts));
      return attempts.map(() => undefined);
    },
  });

  async function send(delivery: OutgoingDelivery | undefined): Promise<AttemptOutcome> {
    if (!delivery) return { outcome: 'withheld', note: 'The endpoint was disabled.' };
    const { type, timestamp, data, ...request } = delivery;
    return interpret(await sender.send({ ...request, body: JSON.stringify({ type, timestamp, data }) }));
  }

  return {
    idPrefix: 'hook_',
    maxInFlight: 16,
    async load(tasks) {
      const deliveries = await readOutgoingDeliveries(db, tasks);
      return async (task) => {
        const attempt = await send(deliveries.get(task.id));
        counter.inc({ outcome: attempt.outcome });
        await recorder.submit({ task, ...attempt });
      };
    },
  };
}
