/**
 * This server's queues. A release here hands the lock on in its own batch. For all else (a deadline, a release at another
 * server, a waiter that leaves) each queue has its lock looked at again, at a wake-up and at least every second.
 */
import { randomUUID } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import { MAX_BATCH } from '../db/batcher.ts';
import { SHORTEST_PAUSE_MS } from '../wakeups/long-poll.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { Queue } from './queue.ts';
import type { SubmitLock } from './requests.ts';
import type { Waiter } from './waiter.ts';

/** No longer than the shortest TTL, so a deadline that is set during a pause does not pass during it. */
const RECHECK_MS = 1000;

/** A name may hold a line break, which a topic may not. */
export const queueTopic = (serverId: string, key: string): string => JSON.stringify([serverId, key]);

export class Queues {
  readonly serverId: string = randomUUID().slice(-12);
  readonly #wakeups: Wakeups;
  readonly #submit: SubmitLock;
  readonly #open = new Map<string, { queue: Queue; closing: AbortController; ended: Promise<void> }>();
  /** However many queues wake at once, renewals find room. */
  readonly #inTurn: LimitFunction = pLimit(MAX_BATCH);

  constructor(wakeups: Wakeups, submit: SubmitLock) {
    this.#wakeups = wakeups;
    this.#submit = submit;
  }

  find(key: string): Queue | undefined {
    return this.#open.get(key)?.queue;
  }

  /** A batch may be run again, so a waiter that has joined stays where it is. */
  join(key: string, waiter: Waiter, ticket: number, changesInMs: number): void {
    if (waiter.leave) return;
    const queue = this.find(key) ?? this.#start(key, changesInMs);
    const leave = queue.join(waiter, ticket);
    waiter.leave = (wasGranted) => {
      leave(wasGranted);
      // The row may still list this server, which would keep the lock from callers elsewhere.
      if (!wasGranted && waiter.call.hasEnded() && !queue.first()) this.#wakeups.wake(queueTopic(this.serverId, key));
    };
  }

  /** Each queue has one last recheck, which takes this server off its row. */
  async close(): Promise<void> {
    const open = [...this.#open.values()];
    for (const { closing } of open) closing.abort();
    await Promise.all(open.map(({ ended }) => ended));
  }

  #start(key: string, changesInMs: number): Queue {
    const [queue, closing] = [new Queue(), new AbortController()];
    this.#open.set(key, { queue, closing, ended: this.#recheckUntilEmpty(key, queue, changesInMs, closing.signal) });
    return queue;
  }

  async #recheckUntilEmpty(key: string, queue: Queue, firstPauseMs: number, closing: AbortSignal): Promise<void> {
    const listener = this.#wakeups.listen([queueTopic(this.serverId, key)]);
    for (let pauseMs = firstPauseMs, isNeeded = true; isNeeded && !closing.aborted; ) {
      await listener.next(Math.min(Math.max(pauseMs, SHORTEST_PAUSE_MS), RECHECK_MS), closing);
      const hadPlaces = queue.prune();
      // A recheck that fails is made up for by the next. The calls that fail with it report the fault.
      const sighting = await this.#inTurn(() => this.#submit({ kind: 'recheck', key })).catch(() => undefined);
      pauseMs = sighting?.changesInMs ?? RECHECK_MS;
      isNeeded = hadPlaces || queue.prune();
    }
    listener.close();
    this.#open.delete(key);
  }
}
