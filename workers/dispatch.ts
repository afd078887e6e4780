/** Keeps pg-boss workers on every queue, whichever process made it. */
import { repeat } from '../src/runtime/repeat.ts';
import type { Services } from '../src/runtime/services.ts';
import { NEW_QUEUE } from '../src/tasks/tasks.ts';
import { QueueWorkers, type TaskHandler } from './queue-workers.ts';

/**
 * How often one statement reads all queues, to find those with a retry that may be due. With 1,000 idle executors
 * this takes 6% of a core, and pg-boss's own polling at this rate takes 48%.
 */
const POLL_MS = 1000;

/** Resolves when the process is stopping and the tasks in flight are done. */
export async function dispatch(services: Services, handlers: readonly TaskHandler[]): Promise<void> {
  const served = new Map<string, QueueWorkers>();
  async function work(): Promise<void> {
    const queues = new Map((await services.boss.getQueues()).map((queue) => [queue.name, queue]));
    const paused = (await Promise.all(handlers.map((handler) => handler.listPaused?.() ?? []))).flat();
    for (const name of queues.keys()) {
      const handler = handlers.find(({ idPrefix }) => name.startsWith(idPrefix));
      if (handler && !served.has(name)) served.set(name, new QueueWorkers(services, name, handler));
      served.get(name)?.setPaused(paused.includes(name));
    }
    for (const [name, workers] of served) {
      const queue = queues.get(name);
      if (!queue) served.delete(name);
      await (queue ? workers.poll(queue) : workers.stop());
    }
  }
  const ended = repeat(services, {
    name: 'Reading the queues',
    pauseMs: () => POLL_MS,
    topics: [NEW_QUEUE],
    startsAtOnce: true,
    work,
  });
  await ended();
  await Promise.all([...served.values()].map((workers) => workers.stop()));
}
