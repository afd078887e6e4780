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
import { listPausedEndpoints, pauseEndpoint } from '../src/webhooks/endpoints.ts';
import type { HttpSender, SendResult } from './http-sender.ts';
import type { TaskHandler } from './queue-workers.ts';

type AttemptOutcome = Omit<DeliveryAttempt, 'task'>;

const PAUSED: AttemptOutcome = { outcome: 'paused', note: 'The endpoint answered 410, and was paused.' };

/** The header holds seconds or a date (RFC 9110, section 10.2.3). */
function secondsToWait(retryAfter: string | undefined, now: number): number | undefined {
  if (retryAfter === undefined) return undefined;
  const seconds = /^\d+$/.test(retryAfter) ? Number(retryAfter) : Math.ceil((Date.parse(retryAfter) - now) / 1000);
  return seconds > 0 ? seconds : undefined;
}

/** The answer's body is not kept. */
function interpret(result: SendResult, sentAt: number): AttemptOutcome {
  if (result.kind === 'answered') {
    const { status, retryAfter } = result;
    if (status === 410) return PAUSED;
    const outcome = status >= 200 && status < 300 ? 'delivered' : 'missed';
    return { outcome, note: `It answered ${status}.`, retryAfterSeconds: secondsToWait(retryAfter, sentAt) };
  }
  const what = result.kind === 'unreached' ? 'could not be reached' : 'gave no answer';
  return { outcome: 'missed', note: `It ${what} (${result.cause}).` };
}

export function deliveryHandler({ db, log, metrics }: Services, sender: HttpSender): TaskHandler {
  const counter = new Counter({
    name: 'leasehold_webhook_attempts_total',
    help: 'Attempts to deliver a webhook, by `outcome`. Absent under `--no-workers`',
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

  async function send(endpointId: string, delivery: OutgoingDelivery | undefined): Promise<AttemptOutcome> {
    if (!delivery) return { outcome: 'withheld', note: 'The endpoint was disabled.' };
    const { type, timestamp, data, paused, ...request } = delivery;
    if (paused) return PAUSED;
    const body = JSON.stringify({ type, timestamp, data });
    const attempt = interpret(await sender.send({ ...request, body }), request.at);
    if (attempt === PAUSED && (await pauseEndpoint(db, endpointId, request.url))) {
      log.warn({ webhook_id: endpointId }, 'A webhook endpoint answered 410, and is paused until it is enabled');
    }
    return attempt;
  }

  return {
    idPrefix: 'hook_',
    maxInFlight: 16,
    listPaused: () => listPausedEndpoints(db),
    async load(tasks) {
      const deliveries = await readOutgoingDeliveries(db, tasks);
      return async (task) => {
        const attempt = await send(task.recipientId, deliveries.get(task.id));
        counter.inc({ outcome: attempt.outcome });
        await recorder.submit({ task, ...attempt });
      };
    },
  };
}
