/**
 * The long polls of a seat: a holder watches its lease, and a successor waits for the window to close.
 *
 * Each check is an ordinary request in a batch, token check included. Between checks a call is a timer and a
 * listener, and costs the database nothing.
 */

import type { LimitFunction } from 'p-limit';
import pLimit from 'p-limit';
import { Gauge } from 'prom-client';
import { Quota } from '../../basics/quota.ts';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { MAX_BATCH } from '../../db/batcher.ts';
import { overloaded } from '../../http/envelope.ts';
import { CANCELLED, type Call } from '../../http/operation.ts';
import type { Services } from '../../runtime/services.ts';
import { longPoll, MAX_POLL_SECONDS } from '../../wakeups/long-poll.ts';
import type { SeatAnswers } from './answers.ts';
import type { SubmitSeat } from './batcher.ts';
import { tokenLifeReader } from './poll-tokens.ts';
import type { Claim } from './requests.ts';

/** For each process. */
const MAX_WAITING_CALLS = 50_000;
/** Bounds the delay of a handover when the process that took the release died before it could say so. */
const ACQUIRE_RECHECK_MS = 2000;
/** A loan's deadline may lie further off than a timer can count. */
const WATCH_RECHECK_MS = 600_000;

type LeaseOutcome = Outcome<SeatAnswers['acquire']>;
type WaitingCall = Pick<Call, 'tokenHash' | 'access' | 'signal' | 'streamed'>;

/** The database's time at a check, and the time at which its answer changes if nothing else happens. */
interface Pause {
  readonly now: number;
  readonly until: number;
}

interface Poll {
  /** A seat's id, or a pool's. */
  readonly topic: string;
  readonly seconds: number;
  /** Resolves to nothing when there is no point in asking any more. */
  ask(): Promise<LeaseOutcome | undefined>;
  /** Gives nothing for an answer that ends the wait. */
  pauseAfter(outcome: LeaseOutcome): Pause | undefined;
}

function whileRenewable(outcome: LeaseOutcome): Pause | undefined {
  if (isRefusal(outcome)) return undefined;
  const now = Date.parse(outcome.server_time);
  return { now, until: Math.min(Date.parse(outcome.expires_at), now + WATCH_RECHECK_MS) };
}

function whileInConflict(outcome: LeaseOutcome): Pause | undefined {
  if (!isRefusal(outcome) || outcome.error !== 'lease_conflict') return undefined;
  const now = Date.parse(String(outcome.fields.server_time));
  return { now, until: Math.min(Date.parse(String(outcome.fields.retry_after)), now + ACQUIRE_RECHECK_MS) };
}

export class SeatPolls {
  readonly #services: Services;
  readonly #submitSeat: SubmitSeat;
  readonly #readTokenLife: ReturnType<typeof tokenLifeReader>;
  // However many calls wake at once, each kind has at most one batch's worth pending. So heartbeats always find room,
  // and many watches do not hold up a successor.
  readonly #watchTurn: LimitFunction = pLimit(MAX_BATCH);
  readonly #acquireTurn: LimitFunction = pLimit(MAX_BATCH);
  readonly #waiting = new Quota(MAX_WAITING_CALLS);

  constructor(services: Services, submitSeat: SubmitSeat) {
    this.#services = services;
    this.#submitSeat = submitSeat;
    this.#readTokenLife = tokenLifeReader(services.batchDb, MAX_WAITING_CALLS);
    const gauge: Gauge = new Gauge({
      name: 'leasehold_seat_waits',
      help: 'Open watches and waiting acquires',
      registers: [services.metrics],
      collect: () => gauge.set(this.#waiting.used),
    });
  }

  watch(
    call: WaitingCall,
    body: Claim,
    seconds = call.streamed ? Number.POSITIVE_INFINITY : MAX_POLL_SECONDS,
  ): Promise<LeaseOutcome> {
    // A server that stops still owes a true answer. Only a caller who hung up needs none.
    const hungUp = (): boolean =>
      call.signal().aborted && call.signal().reason !== CANCELLED && !this.#services.stopping.aborted;
    return this.#wait(call, {
      topic: body.authorization_id,
      seconds,
      ask: () => this.#watchTurn(() => (hungUp() ? undefined : this.#submitSeat(call, { kind: 'watch', body }))),
      pauseAfter: whileRenewable,
    });
  }

  /** `ask` gives the signal to its batcher, since the caller may go while the request is queued there. */
  acquire(
    call: WaitingCall,
    topic: string,
    seconds: number,
    ask: (signal: AbortSignal) => Promise<LeaseOutcome>,
  ): Promise<LeaseOutcome> {
    const signal = call.signal();
    return this.#wait(call, {
      topic,
      seconds,
      ask: () => this.#acquireTurn(() => (signal.aborted ? undefined : ask(signal))),
      pauseAfter: whileInConflict,
    });
  }

  async #wait(call: WaitingCall, { topic, seconds, ask, pauseAfter }: Poll): Promise<LeaseOutcome> {
    if (!this.#waiting.take(call.tokenHash)) return overloaded();
    try {
      const token = await this.#readTokenLife(call.tokenHash);
      const signal = call.signal();
      let latest: LeaseOutcome | undefined;
      async function check(isLast: boolean): Promise<LeaseOutcome | number> {
        latest = (await ask()) ?? latest ?? overloaded();
        const pause = isLast ? undefined : pauseAfter(latest);
        return pause ? Math.min(pause.until, token.expiresAt ?? pause.until) - pause.now : latest;
      }
      return await longPoll(this.#services.wakeups, { topics: [topic, ...token.topics], seconds, signal, check });
    } finally {
      this.#waiting.give(call.tokenHash);
    }
  }
}
