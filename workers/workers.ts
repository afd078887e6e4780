import type { Services } from '../src/runtime/services.ts';
import { prune } from '../src/webhooks/pruning.ts';
import { Courier } from './courier.ts';
import { repeat, startDispatch } from './dispatch.ts';
import { jobSender } from './jobs.ts';
import { webhookSender } from './webhooks.ts';

/** How long sends in flight get to finish once the process is stopping. */
const DRAIN_MS = 5000;
const PRUNE_MS = 600_000;

/** Starts every worker. Once the process is stopping, the returned function waits for the work that they have in hand. */
export async function startWorkers(services: Services): Promise<() => Promise<unknown>> {
  const courier = new Courier();
  const drain = await startDispatch(services, [jobSender(services, courier), webhookSender(services, courier)]);
  const pruning = repeat(services, PRUNE_MS, () => prune(services));
  return async () => {
    const cutOff = setTimeout(() => courier.close(), DRAIN_MS);
    await Promise.all([drain(), pruning]);
    clearTimeout(cutOff);
    courier.close();
  };
}
