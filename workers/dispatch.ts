/**
 * Takes tasks from pg-boss, in a lane for each recipient, and hands them to the sender of their kind.
 *
 * The promise: a fault at any step loses nothing, because the task is then no longer vouched for, and comes back.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Services } from '../src/runtime/services.ts';
import {
  findRecipientsDue,
  SILENCE_SECONDS,
  type Task,
  TICKET_CHANNEL,
  takeTasks,
  vouchForTickets,
} from '../src/tasks/tasks.ts';
import { Lane } from './lane.ts';

/** New tasks are announced. Looking finds retries, and whatever was announced while the connection was down. */
const LOOK_MS = 1000;
const VOUCH_MS = (SILENCE_SECONDS * 1000) / 4;

export interface Errand {
  readonly task: Task;
  run(): Promise<void>;
}

export interface TaskHandler {
  /** How the ids of its recipients begin. */
  readonly idPrefix: string;
  /** For each recipient, in each process. */
  readonly maxInFlight: number;
  prepare(tasks: readonly Task[]): Promise<Errand[]>;
}

/** Does the work now, and again after each pause, until the process is stopping. */
export async function repeat({ stopping, log }: Services, pauseMs: number, work: () => Promise<void>): Promise<void> {
  while (!stopping.aborted) {
    await work().catch((err) => log.warn({ err }, 'A worker met a fault, and will try again'));
    await sleep(pauseMs, undefined, { signal: stopping }).catch(() => {});
  }
}

/** It takes no more work once the process is stopping. The returned function then waits for what is in flight. */
export async function startDispatch(
  services: Services,
  senders: readonly TaskHandler[],
): Promise<() => Promise<unknown>> {
  const { queue, jobDb, log, stopping } = services;
  const lanes = new Map<string, Lane<Errand>>();

  function wake(recipientId: string): void {
    const sender = senders.find(({ idPrefix }) => recipientId.startsWith(idPrefix));
    if (!sender || stopping.aborted) return;
    const lane =
      lanes.get(recipientId) ??
      new Lane<Errand>({
        width: sender.maxInFlight,
        async take(count) {
          const tasks = await takeTasks(queue, recipientId, count);
          return tasks.length > 0 ? sender.prepare(tasks) : [];
        },
        handle: (errand) => errand.run(),
        onFault: (err) => log.warn({ err }, 'Dispatch met a fault, and will try again'),
      });
    lanes.set(recipientId, lane);
    lane.wake();
  }

  const inHand = (): Task[] => [...lanes.values()].flatMap(({ items }) => items.map(({ task }) => task));
  const listener = await queue.getDb().listen?.(TICKET_CHANNEL, wake, () => {});
  const chores = [
    repeat(services, LOOK_MS, async () => (await findRecipientsDue(jobDb)).forEach(wake)),
    repeat(services, VOUCH_MS, () => vouchForTickets(queue, inHand())),
  ];
  return () => Promise.all([listener?.close(), ...chores, ...[...lanes.values()].map((lane) => lane.close())]);
}
