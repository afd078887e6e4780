/**
 * One holder's watch on its lease. It checks when it opens, when it is woken and when its answer is due to change, and
 * each check is an ordinary request in a batch, token check included.
 *
 * Every running program has one for as long as its token lasts. So between checks it is this object and no more: no
 * suspended function, and no timer until its time is near.
 */
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { overloaded } from '../../http/envelope.ts';
import { CANCELLED, type Call } from '../../http/operation.ts';
import { SHORTEST_PAUSE_MS, TIMER_SLACK_MS } from '../../wakeups/long-poll.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import type { LeaseAnswer } from './answers.ts';
import type { TokenLife } from './poll-tokens.ts';
import type { Claim } from './requests.ts';

export type WaitingCall = Pick<Call, 'tokenHash' | 'access' | 'signal' | 'streamed'>;

/** How often every watch's `setTimerIfNear` must be called. */
export const SWEEP_MS = 1000;
/** After this long without a word of a lease, nobody is waiting on its next call to do the next thing. */
export const QUIET_MS = 2000;

/** What all of a server's watches share. */
export interface WatchServices {
  readonly wakeups: Wakeups;
  readonly stopping: AbortSignal;
  readTokenLife(tokenHash: string): Promise<TokenLife>;
  /** Resolves when routine calls next go together. */
  gather(): Promise<void>;
  /** Gives nothing if, when its turn comes, the answer is no longer wanted. */
  check(watch: Watch): Promise<Outcome<LeaseAnswer> | undefined>;
  onEnd(watch: Watch): void;
}

const now = (): number => Math.floor(performance.now());

export class Watch {
  readonly call: WaitingCall;
  readonly claim: Claim;
  readonly answer: Promise<Outcome<LeaseAnswer>>;
  readonly #services: WatchServices;
  readonly #endsAt: number;
  #settle!: (outcome: Outcome<LeaseAnswer> | Promise<never>) => void;
  #topics: readonly string[] = [];
  #tokenExpiresAt: number | null = null;
  #state: 'checking' | 'woken' | 'waiting' = 'checking';
  #heardAt = now();
  #dueAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(services: WatchServices, call: WaitingCall, claim: Claim, seconds: number) {
    this.#services = services;
    this.call = call;
    this.claim = claim;
    this.#endsAt = performance.now() + seconds * 1000;
    this.answer = new Promise((resolve) => {
      this.#settle = resolve;
    });
    this.#run(this.#open());
  }

  /** A server that stops still owes a true answer, and so does one whose caller cancels. One who hung up needs none. */
  get isWanted(): boolean {
    const { aborted, reason } = this.call.signal();
    return !aborted || reason === CANCELLED || this.#services.stopping.aborted;
  }

  get isQuiet(): boolean {
    return now() - this.#heardAt >= QUIET_MS;
  }

  /** A check or a heartbeat has shown the lease to be valid, so the answer cannot change by itself until it or the token ends. */
  confirm({ server_time, expires_at }: LeaseAnswer): void {
    const until = Math.min(Date.parse(expires_at), this.#tokenExpiresAt ?? Number.POSITIVE_INFINITY);
    this.#heardAt = now();
    const changesAt = this.#heardAt + Math.max(until - Date.parse(server_time), SHORTEST_PAUSE_MS);
    this.#dueAt = Math.ceil(Math.min(changesAt, this.#endsAt) + TIMER_SLACK_MS);
  }

  setTimerIfNear(time: number): void {
    if (this.#dueAt - time > 2 * SWEEP_MS || this.#state !== 'waiting') return;
    this.#timer ??= setTimeout(() => this.#run(this.#check(this.isQuiet)), this.#dueAt - time);
  }

  readonly #wake = (): void => {
    if (this.#state === 'waiting') this.#run(this.#check(false));
    else this.#state = 'woken';
  };

  async #open(): Promise<void> {
    if (this.#endsAt === Number.POSITIVE_INFINITY) await this.#services.gather();
    const { topics, expiresAt } = await this.#services.readTokenLife(this.call.tokenHash);
    this.#topics = topics.concat(this.claim.authorization_id);
    this.#tokenExpiresAt = expiresAt;
    this.#services.wakeups.subscribe(this.#topics, this.#wake);
    this.call.signal().addEventListener('abort', this.#wake);
    await this.#check(false);
  }

  async #check(isRoutine: boolean): Promise<void> {
    this.#state = 'checking';
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (isRoutine) await this.#services.gather();
    const isLast = this.call.signal().aborted || performance.now() >= this.#endsAt;
    const outcome = (await this.#services.check(this)) ?? overloaded();
    if (isLast || isRefusal(outcome)) this.#end(outcome);
    else this.#wait(outcome);
  }

  #wait(lease: LeaseAnswer): void {
    const wasWoken = this.#state === 'woken';
    this.#state = 'waiting';
    this.confirm(lease);
    if (wasWoken) this.#wake();
    else this.setTimerIfNear(now());
  }

  #run(checking: Promise<void>): void {
    checking.catch((error: unknown) => this.#end(Promise.reject(error)));
  }

  #end(outcome: Outcome<LeaseAnswer> | Promise<never>): void {
    this.#services.wakeups.unsubscribe(this.#topics, this.#wake);
    this.call.signal().removeEventListener('abort', this.#wake);
    this.#services.onEnd(this);
    this.#settle(outcome);
  }
}
