/**
 * The long polls of a seat: a holder watches its lease, and a successor waits for the window to close.
 *
 * Each look is an ordinary request at the desk, token check included. Between looks a call is a timer and a
 * subscription, and costs the database nothing.
 */
import pLimit, { type LimitFunction } from 'p-limit';
import { Gauge } from 'prom-client';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { overloaded } from '../../http/envelope.ts';
import type { Call } from '../../http/operation.ts';
import type { Services } from '../../runtime/services.ts';
import type { SeatAnswers } from './answers.ts';
import { MAX_BATCH, type SeatDesk } from './desk.ts';
import type { Claim } from './requests.ts';
import { tokenLifeReader } from './waiting-tokens.ts';

export const MAX_WAIT_SECONDS = 25;
/** For each process. */
const MAX_WAITING_CALLS = 50_000;
/** Bounds the delay of a handover when the process that took the release died before it could say so. */
const ACQUIRE_RECHECK_MS = 2000;
/** Keeps a call from spinning on a deadline that the database's clock is slow to reach. */
const SHORTEST_SLEEP_MS = 10;
/** A timer may fire this much early, which at the end of a wait would cost one look more. */
const TIMER_SLACK_MS = 2;

type LeaseOutcome = Outcome<SeatAnswers['acquire']>;
type WaitingCall = Pick<Call, 'tokenHash' | 'access' | 'signal'>;

/** The database's time at a look, and when that look's answer changes by itself. */
interface Standstill {
  readonly now: number;
  readonly until: number;
}

interface Poll {
  /** A seat's id, or a pool's. */
  readonly topic: string;
  readonly seconds: number;
  /** Resolves to nothing when there is no point in looking any more. */
  look(): Promise<LeaseOutcome | undefined>;
  /** Gives nothing for an answer that ends the wait. */
  standstill(outcome: LeaseOutcome): Standstill | undefined;
}

function whileRenewable(outcome: LeaseOutcome): Standstill | undefined {
  if (isRefusal(outcome)) return undefined;
  return { now: Date.parse(outcome.server_time), until: Date.parse(outcome.expires_at) };
}

function whileInConflict(outcome: LeaseOutcome): Standstill | undefined {
  if (!isRefusal(outcome) || outcome.error !== 'lease_conflict') return undefined;
  const now = Date.parse(String(outcome.fields.server_time));
  return { now, until: Math.min(Date.parse(String(outcome.fields.retry_after)), now + ACQUIRE_RECHECK_MS) };
}

export class WaitingRoom {
  readonly #services: Services;
  readonly #desk: SeatDesk;
  readonly #readTokenLife: ReturnType<typeof tokenLifeReader>;
  // However many calls wake at once, each kind has one batch's worth at the desk. So heartbeats always find room there,
  // and a crowd of watches does not hold up a successor.
  readonly #watchTurn: LimitFunction = pLimit(MAX_BATCH);
  readonly #acquireTurn: LimitFunction = pLimit(MAX_BATCH);
  #waiting = 0;

  constructor(services: Services, desk: SeatDesk) {
    this.#services = services;
    this.#desk = desk;
    this.#readTokenLife = tokenLifeReader(services.batchDb, MAX_WAITING_CALLS);
    const gauge: Gauge = new Gauge({
      name: 'leasehold_seat_waits',
      help: 'Open watches and waiting acquires',
      registers: [services.metrics],
      collect: () => gauge.set(this.#waiting),
    });
  }

  watch(call: WaitingCall, body: Claim, seconds: number): Promise<LeaseOutcome> {
    // A server that stops still owes a true answer. Only a caller who hung up needs none.
    const hungUp = (): boolean => call.signal().aborted && !this.#services.stopping.aborted;
    return this.#wait(call, {
      topic: body.authorization_id,
      seconds,
      look: () => this.#watchTurn(() => (hungUp() ? undefined : this.#desk(call, { kind: 'watch', body }))),
      standstill: whileRenewable,
    });
  }

  /** `ask` gives the signal to its desk, since the caller may go while the request is queued there. */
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
      look: () => this.#acquireTurn(() => (signal.aborted ? undefined : ask(signal))),
      standstill: whileInConflict,
    });
  }

  async #wait(call: WaitingCall, poll: Poll): Promise<LeaseOutcome> {
    if (this.#waiting >= MAX_WAITING_CALLS) return overloaded();
    this.#waiting++;
    try {
      return await this.#lookUntilSettled(call, poll);
    } finally {
      this.#waiting--;
    }
  }

  async #lookUntilSettled(call: WaitingCall, { topic, seconds, look, standstill }: Poll): Promise<LeaseOutcome> {
    const endsAt = performance.now() + seconds * 1000;
    const signal = call.signal();
    const token = await this.#readTokenLife(call.tokenHash);
    const subscription = this.#services.wakeups.subscribe([topic, ...token.topics]);
    try {
      let outcome = (await look()) ?? overloaded();
      for (let still = standstill(outcome); still && !signal.aborted; still = standstill(outcome)) {
        const leftMs = endsAt - performance.now();
        if (leftMs <= 0) break;
        const changesInMs = Math.min(still.until, token.expiresAt ?? still.until) - still.now;
        await subscription.next(Math.max(Math.min(changesInMs, leftMs + TIMER_SLACK_MS), SHORTEST_SLEEP_MS), signal);
        outcome = (await look()) ?? outcome;
      }
      return outcome;
    } finally {
      subscription.close();
    }
  }
}
