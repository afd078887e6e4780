import { announceEnds } from '../src/licensing/authorizations/end-notices.ts';
import { pruneMails } from '../src/mail/attempts.ts';
import { repeat } from '../src/runtime/repeat.ts';
import type { Services } from '../src/runtime/services.ts';
import { SUPERVISE_SECONDS } from '../src/tasks/pg-boss.ts';
import { pruneDeliveries } from '../src/webhooks/pruning.ts';
import { dispatch } from './dispatch.ts';
import { HttpSender } from './http-sender.ts';
import { jobHandler } from './jobs.ts';
import { mailHandler } from './mail.ts';
import { rescheduleFutureTasks } from './reschedule.ts';
import { deliveryHandler } from './webhooks.ts';

/** How long sends in flight get to finish once the process is stopping. */
const DRAIN_MS = 5000;
const PRUNE_MS = 600_000;
const END_NOTICES_MS = 5000;

/** Starts every worker. Once the process is stopping, the returned function waits for the sends in flight. */
export function startWorkers(services: Services): () => Promise<void> {
  const sender = new HttpSender();
  const { mail } = services.settings;
  const handlers = [jobHandler(services, sender), deliveryHandler(services, sender)];
  const dispatching = dispatch(services, mail ? [...handlers, mailHandler(services, mail)] : handlers);
  const every = (ms: number, name: string, work: () => Promise<unknown>): (() => Promise<void>) =>
    repeat(services, { name, pauseMs: () => ms, startsAtOnce: true, work });
  const loops = [
    every(PRUNE_MS, 'Pruning mails and deliveries', () =>
      pruneMails(services.db).then(() => pruneDeliveries(services)),
    ),
    every(END_NOTICES_MS, 'Announcing the ends of licences', () => announceEnds(services)),
    every(SUPERVISE_SECONDS * 1000, 'Rescheduling tasks', () => rescheduleFutureTasks(services.db)),
  ];
  return async () => {
    const cutOff = setTimeout(() => sender.close(), DRAIN_MS);
    await Promise.all([dispatching, ...loops.map((ended) => ended())]);
    clearTimeout(cutOff);
    sender.close();
  };
}
