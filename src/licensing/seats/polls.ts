/**
 * The calls of a seat that may wait: a holder watches its lease, a successor waits for the window to close, and a
 * routine heartbeat waits for others to share its transaction. While they wait they cost the database nothing.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import { Gauge } from 'prom-client';
import { FairSlots } from '../../basics/fair-slots.ts';
import { Quota } from '../../basics/quota.ts';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { MAX_BATCH } from '../../db/batcher.ts';
import { overloaded } from '../../http/envelope.ts';
import type { Services } from '../../runtime/services.ts';
import { longPoll, MAX_POLL_SECONDS } from '../../wakeups/long-poll.ts';
import type { LeaseAnswer } from './answers.ts';
import type { SubmitSeat } from './batcher.ts';
import { tokenLifeReader } from './poll-tokens.ts';
import type { Claim } from './requests.ts';
import { SWEEP_MS, type WaitingCall, Watch, type WatchServices } from './watch.ts';

/** For each process. */
const MAX_WAITING_CALLS = 50_000;
/** Bounds the delay of a handover when the process that took the release died before it could say so. */
const ACQUIRE_RECHECK_MS = 2000;
/** The longest that a routine call waits. It is far less than the margin that a client keeps before its deadline. */
const GATHER_MS = 250;

type LeaseOutcome = Outcome<LeaseAnswer>;

/** How long until a conflict's answer may change, if nothing else happens. Nothing for any other answer. */
function pauseInConflict(outcome: LeaseOutcome, tokenExpiresAt: number | null): number | undefined {
  if (!isRefusal(outcome) || outcome.error !== 'lease_conflict') return undefined;
  const until = Math.min(Date.parse(String(outcome.fields.retry_after)), tokenExpiresAt ?? Number.POSITIVE_INFINITY);
  return Math.min(until - Date.parse(String(outcome.fields.server_time)), ACQUIRE_RECHECK_MS);
}

export class SeatPolls {
  readonly #services: WatchServices;
  readonly #submitSeat: SubmitSeat;
  // However many calls wake at once, each kind has at most one batch's worth pending. So heartbeats always find room,
  // and many watches do not hold up a successor.
  readonly #watchTurns = new FairSlots({ slots: MAX_BATCH, maxWaiting: MAX_WAITING_CALLS });
  readonly #acquireTurns = new FairSlots({ slots: MAX_BATCH, maxWaiting: MAX_WAITING_CALLS });
  readonly #waiting = new Quota(MAX_WAITING_CALLS);
  readonly #watches = new Set<Watch>();
  /** The latest watch on each lease, by the lease's id. */
  readonly #watchOf = new Map<string, Watch>();
  #gathering: Promise<void> | undefined;

  constructor({ wakeups, stopping, batchDb, metrics }: Services, submitSeat: SubmitSeat) {
    this.#submitSeat = submitSeat;
    this.#services = {
      wakeups,
      stopping,
      readTokenLife: tokenLifeReader(batchDb, MAX_WAITING_CALLS),
      gather: () => this.#gather(),
      check: (watch) =>
        this.#watchTurns.run(watch.call.tokenHash, async () =>
          watch.isWanted ? submitSeat(watch.call, { kind: 'watch', body: watch.claim }) : undefined,
        ),
      onEnd: (watch) => this.#forget(watch),
    };
    const sweeps = setInterval(() => {
      const time = performance.now();
      for (const watch of this.#watches) watch.setTimerIfNear(time);
    }, SWEEP_MS).unref();
    stopping.addEventListener('abort', () => clearInterval(sweeps));
    const gauge: Gauge = new Gauge({
      name: 'leasehold_seat_waits',
      help: 'Open watches and waiting acquires of seats',
      registers: [metrics],
      collect: () => gauge.set(this.#waiting.used),
    });
  }

  /** A heartbeat is routine when its lease is watched here and has been quiet, as a running program's is. */
  heartbeat(call: WaitingCall, body: Claim): Promise<LeaseOutcome> {
    const watch = this.#watchOf.get(body.lease_id);
    return watch ? this.#renewWatched(call, body, watch) : this.#submitSeat(call, { kind: 'heartbeat', body });
  }

  watch(
    call: WaitingCall,
    body: Claim,
    seconds = call.streamed ? Number.POSITIVE_INFINITY : MAX_POLL_SECONDS,
  ): Promise<LeaseOutcome> {
    if (!this.#waiting.take(call.tokenHash)) return Promise.resolve(overloaded());
    const watch = new Watch(this.#services, call, body, seconds);
    this.#watches.add(watch);
    this.#watchOf.set(body.lease_id, watch);
    return watch.answer;
  }

  /** `topic` is a seat's id, or a pool's. `ask` gives the signal to its batcher, since the caller may go while it is queued. */
  async acquire(
    call: WaitingCall,
    topic: string,
    seconds: number,
    ask: (signal: AbortSignal) => Promise<LeaseOutcome>,
  ): Promise<LeaseOutcome> {
    if (!this.#waiting.take(call.tokenHash)) return overloaded();
    try {
      const signal = call.signal();
      const token = await this.#services.readTokenLife(call.tokenHash);
      let latest: LeaseOutcome | undefined;
      const check = async (isLast: boolean): Promise<LeaseOutcome | number> => {
        const outcome = await this.#acquireTurns.run(call.tokenHash, async () =>
          signal.aborted ? undefined : ask(signal),
        );
        latest = outcome ?? latest ?? overloaded();
        return (isLast ? undefined : pauseInConflict(latest, token.expiresAt)) ?? latest;
      };
      return await longPoll(this.#services.wakeups, { topics: [topic, ...token.topics], seconds, signal, check });
    } finally {
      this.#waiting.give(call.tokenHash);
    }
  }

  async #renewWatched(call: WaitingCall, body: Claim, watch: Watch): Promise<LeaseOutcome> {
    if (watch.isQuiet) await this.#gather();
    const outcome = await this.#submitSeat(call, { kind: 'heartbeat', body });
    if (!isRefusal(outcome)) watch.confirm(outcome);
    return outcome;
  }

  /** Routine calls wait outside the batcher and enter it together, so no other call waits for them or carries them along. */
  #gather(): Promise<void> {
    this.#gathering ??= sleep(GATHER_MS).then(() => {
      this.#gathering = undefined;
    });
    return this.#gathering;
  }

  #forget(watch: Watch): void {
    this.#waiting.give(watch.call.tokenHash);
    this.#watches.delete(watch);
    if (this.#watchOf.get(watch.claim.lease_id) === watch) this.#watchOf.delete(watch.claim.lease_id);
  }
}
