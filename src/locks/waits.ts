/** The calls that wait: an acquire for its turn, and an observer for a new holder. */
import pLimit, { type LimitFunction } from 'p-limit';
import { Gauge } from 'prom-client';
import { Quota } from '../basics/quota.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { MAX_BATCH } from '../db/batcher.ts';
import { overloaded } from '../http/envelope.ts';
import type { Services } from '../runtime/services.ts';
import { longPoll } from '../wakeups/long-poll.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { observerTopic } from './batch.ts';
import type { AcquireRequest, CallerRequest, Grant, ObserveRequest, Sighting, SubmitLock } from './requests.ts';
import { isAbandoned, Waiter } from './waiter.ts';

/** For each process. */
const MAX_WAITING_CALLS = 50_000;
/** Bounds an observer's delay when the process that changed the lock died before it could say so. */
const OBSERVER_RECHECK_MS = 5000;

export class LockWaits {
  readonly #wakeups: Wakeups;
  readonly #submit: SubmitLock;
  /** However many calls wake or time out at once, renewals find room. */
  readonly #inTurn: LimitFunction = pLimit(MAX_BATCH);
  readonly #waiting = new Quota(MAX_WAITING_CALLS);

  constructor({ wakeups, metrics }: Services, submit: SubmitLock) {
    this.#wakeups = wakeups;
    this.#submit = submit;
    const gauge: Gauge = new Gauge({
      name: 'leasehold_lock_waits',
      help: 'Waiting acquires and observers of locks',
      registers: [metrics],
      collect: () => gauge.set(this.#waiting.used),
    });
  }

  async acquire(request: AcquireRequest, seconds: number): Promise<Outcome<Grant>> {
    const waiter = new Waiter(request);
    let outcome: Outcome<Grant> | undefined;
    try {
      outcome = await this.#submit(waiter);
      if (!isRefusal(outcome) || outcome.error !== 'lock_held') return outcome;
      outcome = await this.#counted(request, () => waiter.wait(seconds));
    } finally {
      waiter.leave?.(outcome !== undefined && !isRefusal(outcome));
    }
    // A batch may have been granting it the lock as its wait ended, so it asks once more.
    return outcome ?? this.#inTurn(() => (isAbandoned(request.call) ? overloaded() : this.#submit(request)));
  }

  async observe(request: ObserveRequest, seconds: number, call: AcquireRequest['call']): Promise<Outcome<Sighting>> {
    const isNews = (seen: Sighting): boolean => seen.token !== (request.body.token ?? null);
    const first = await this.#submit(request);
    if (isRefusal(first) || isNews(first)) return first;
    const check = async (isLast: boolean): Promise<Outcome<Sighting> | number> => {
      const seen = await this.#inTurn(() => (isAbandoned(call) ? overloaded() : this.#submit(request)));
      return isRefusal(seen) || isNews(seen) || isLast ? seen : Math.min(seen.changesInMs, OBSERVER_RECHECK_MS);
    };
    return this.#counted(request, () =>
      longPoll(this.#wakeups, { topics: [observerTopic(first.key)], seconds, signal: call.signal(), check }),
    );
  }

  async #counted<Result>({ tokenHash }: CallerRequest, wait: () => Promise<Result>): Promise<Outcome<Result>> {
    if (!this.#waiting.take(tokenHash)) return overloaded();
    try {
      return await wait();
    } finally {
      this.#waiting.give(tokenHash);
    }
  }
}
