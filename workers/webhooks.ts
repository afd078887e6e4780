/** Sends webhooks, at least once each: an attempt whose outcome is not recorded is made again. */
import { Counter } from 'prom-client';
import { Batcher } from '../src/db/batcher.ts';
import { LOCK_WAIT_MS } from '../src/db/database.ts';
import type { Services } from '../src/runtime/services.ts';
import type { Ticket } from '../src/tasks/tasks.ts';
import { type Attempt, type Message, readMessages, recordAttempts } from '../src/webhooks/attempts.ts';
import type { Courier, Delivery } from './courier.ts';
import type { Sender } from './dispatch.ts';

type Verdict = Omit<Attempt, 'ticket'>;

/** The answer's body is not kept: the status alone counts. */
function judge(delivery: Delivery): Verdict {
  if (delivery.kind === 'answered') {
    const { status } = delivery;
    return { outcome: status >= 200 && status < 300 ? 'delivered' : 'missed', note: `It answered ${status}.` };
  }
  const what = delivery.kind === 'unreached' ? 'could not be reached' : 'gave no answer';
  return { outcome: 'missed', note: `It ${what} (${delivery.cause}).` };
}

export function webhookSender({ db, queue, metrics }: Services, courier: Courier): Sender {
  const counter = new Counter({
    name: 'leasehold_webhook_attempts_total',
    help: 'Attempts to deliver a webhook, by what came of them',
    labelNames: ['outcome'],
    registers: [metrics],
  });
  const recorder = new Batcher<Attempt, void>({
    maxBatch: 256,
    maxPending: Number.POSITIVE_INFINITY,
    maxLockWaitMs: LOCK_WAIT_MS,
    async run(attempts) {
      await db.transaction((tx) => recordAttempts(tx, queue, attempts));
      return attempts.map(() => undefined);
    },
  });

  async function send(message: Message | undefined): Promise<Verdict> {
    if (!message) return { outcome: 'withheld', note: 'The endpoint was disabled.' };
    const { type, timestamp, data, ...letter } = message;
    return judge(await courier.post({ ...letter, body: JSON.stringify({ type, timestamp, data }) }));
  }

  async function attempt(ticket: Ticket, message: Message | undefined): Promise<void> {
    const verdict = await send(message);
    counter.inc({ outcome: verdict.outcome });
    await recorder.submit({ ticket, ...verdict });
  }

  return {
    idPrefix: 'hook_',
    maxInFlight: 16,
    async prepare(tickets) {
      const messages = await readMessages(db, tickets);
      return tickets.map((ticket) => ({ ticket, run: () => attempt(ticket, messages.get(ticket.id)) }));
    },
  };
}
