/**
 * One attempt on a lock: it waits its turn, renews, and releases.
 *
 * The promise: `signal` is aborted before the server can give the lock to another, as long as this process's timers run.
 */
import { randomUUID } from 'node:crypto';
import type { Api, CallOptions } from './api.ts';
import { type LeaseTerms, MARGIN_MS } from './deadline.ts';
import { DeadlineTimer } from './deadline-timer.ts';
import { hasCode, isTransient, LeaseholdError } from './errors.ts';
import { DEFAULT_TTL_SECONDS } from './lock-terms.ts';
import { Retries } from './retries.ts';
import type { AnswerOf } from './routes.ts';

export const POLL_SECONDS = 25;
/** These are shares of the TTL. A call's time limit leaves room for a second try at a renewal. */
const [RENEWAL_SHARE, MARGIN_SHARE, TIMEOUT_SHARE] = [1 / 3, 1 / 4, 1 / 5];
const SHORTEST_TIMEOUT_MS = 1000;
/** Made once, because a stack trace costs as much as the rest of a release. */
const RELEASED = new LeaseholdError({ error: 'lock_released', detail: 'The lock has been released.' });

type Grant = AnswerOf<'POST /locks/acquire'>;

export interface HolderOptions {
  /**
   * Ends the wait, as `AbortSignal.timeout(5000)` does. Once the lock is granted it has no effect. A wait lasts through
   * outages, once its `Api` has had an answer about a lock. Before that, an unreachable server is a `network_error`.
   */
  readonly signal?: AbortSignal;
  /** Do not wait: the work gets null if the lock is taken. */
  readonly ifAvailable?: boolean;
  /**
   * How long the lock outlasts its last renewal: 1 to 120, by default 15. A shorter one passes a dead holder's lock on
   * sooner, and a longer one outlasts a longer outage.
   */
  readonly ttlSeconds?: number;
  /** What observers are shown: text of up to 1 KiB. */
  readonly value?: string;
  /** Told of each failure that is being retried. */
  onProblem?(problem: LeaseholdError): void;
}

export interface HolderListener {
  onWaiting?(refusal: LeaseholdError): void;
  /** `remainingMs()` has grown. */
  onRenewed?(): void;
}

/** The APIs whose server has answered a lock call. Until then, a failure more likely means a wrong address than an outage. */
const answeredBefore = new WeakSet<Api>();

export class LockHolder {
  readonly #api: Api;
  readonly #options: HolderOptions & HolderListener;
  readonly #ttlSeconds: number;
  readonly #timeoutMs: number;
  readonly #timer: DeadlineTimer;
  readonly #retries: Retries;
  readonly #ended = new AbortController();
  #claim: { readonly name: string; readonly holder: string; readonly token: number };
  #state: 'acquiring' | 'held' | 'renewing' | 'ended' = 'acquiring';
  #loss: unknown;

  constructor(api: Api, name: string, options: HolderOptions & HolderListener) {
    this.#api = api;
    this.#options = options;
    this.#claim = { name, holder: randomUUID(), token: 0 };
    this.#ttlSeconds = options.ttlSeconds ?? DEFAULT_TTL_SECONDS;
    const ttlMs = this.#ttlSeconds * 1000;
    this.#timeoutMs = Math.max(ttlMs * TIMEOUT_SHARE, SHORTEST_TIMEOUT_MS);
    const listener = { onTick: () => this.#tick(), onJump() {} };
    this.#timer = new DeadlineTimer(api.clock, listener, Math.min(ttlMs * MARGIN_SHARE, MARGIN_MS));
    this.#retries = new Retries(api.clock, () => this.remainingMs());
  }

  get token(): number {
    return this.#claim.token;
  }

  /** Aborted when the lock is lost or released. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** For how much longer the lock is certainly this holder's. */
  remainingMs(): number {
    return this.#timer.remainingMs();
  }

  /** Why the lock was lost, if it was. It reads the clocks, so it is right even after the event loop was blocked. */
  loss(): unknown {
    if (this.#state !== 'ended' && this.remainingMs() === 0) {
      this.#lose(new LeaseholdError({ error: 'lock_lost', detail: 'The lock could not be renewed in time.' }));
    }
    return this.#loss;
  }

  /** Resolves to false only with `ifAvailable`. After true, the lock is renewed until `release` or `abandon`. */
  async acquire(): Promise<boolean> {
    const { signal, ifAvailable } = this.#options;
    signal?.throwIfAborted();
    try {
      do await this.#awaitGrant();
      while (!(await this.#confirm()));
      signal?.throwIfAborted();
      this.#state = 'held';
      return true;
    } catch (error) {
      this.#timer.close();
      if (ifAvailable && hasCode(error, 'lock_held')) return false;
      if (signal?.aborted || isTransient(error)) this.#releaseUnheardGrant().catch(() => {});
      throw error;
    }
  }

  /** Stops renewing, so the lock runs out by itself. */
  abandon(): void {
    this.#state = 'ended';
    this.#timer.close();
    this.#ended.abort(RELEASED);
  }

  /** Never rejects: if the server cannot be told, the lock runs out by itself. */
  async release(): Promise<void> {
    this.abandon();
    const options = { body: this.#claim, attempts: this.#loss ? 1 : 3, timeoutMs: this.#timeoutMs };
    await this.#api.call('POST /locks/release', options).catch(() => {});
  }

  async #awaitGrant(): Promise<void> {
    const { signal, ifAvailable, onWaiting, onProblem } = this.#options;
    for (;;) {
      const waits = !ifAvailable && answeredBefore.has(this.#api);
      const beganMs = this.#api.clock.monotonicMs();
      try {
        await (waits ? this.#retries.retry(() => this.#ask(POLL_SECONDS), signal, onProblem) : this.#ask(0));
        answeredBefore.add(this.#api);
        return;
      } catch (error) {
        if (ifAvailable || !hasCode(error, 'lock_held')) throw error;
        answeredBefore.add(this.#api);
        onWaiting?.(error);
        if (waits) await this.#retries.waitForNextPoll(beganMs, signal);
      }
    }
  }

  async #ask(wait_seconds: number): Promise<void> {
    const [{ name, holder }, { value, signal }] = [this.#claim, this.#options];
    const body = { name, holder, ttl_seconds: this.#ttlSeconds, wait_seconds, value };
    const attempts = wait_seconds ? 1 : 3;
    const { token } = await this.#timed(() => this.#api.call('POST /locks/acquire', { body, signal, attempts }));
    this.#claim = { name, holder, token };
  }

  /** A grant counts from when it was asked for, so one that was long awaited is renewed before any work begins. */
  async #confirm(): Promise<boolean> {
    if (this.#timer.renewInMs() > 0) return true;
    try {
      do await this.#renew(this.#options.signal);
      while (this.remainingMs() === 0);
      return true;
    } catch (error) {
      if (!hasCode(error, 'lock_lost')) throw error;
      this.#timer.withdraw();
      this.#claim = { ...this.#claim, holder: randomUUID() };
      return false;
    }
  }

  /** A grant may have crossed the abort. Without this holder a release does nothing, so it cannot harm another's. */
  async #releaseUnheardGrant(): Promise<void> {
    const { name, holder } = this.#claim;
    const once: CallOptions = { attempts: 1, timeoutMs: SHORTEST_TIMEOUT_MS };
    const { token } = await this.#api.call('POST /locks/observe', { body: { name }, ...once });
    if (token) await this.#api.call('POST /locks/release', { body: { name, holder, token }, ...once });
  }

  #tick(): void {
    if (this.#state === 'acquiring' || this.loss() || this.#state !== 'held' || this.#timer.renewInMs() > 0) return;
    this.#state = 'renewing';
    this.#renew(this.signal).then(
      () => {
        if (this.#state === 'ended') return;
        this.#state = 'held';
        this.#options.onRenewed?.();
      },
      (error: unknown) => this.#lose(error),
    );
  }

  #renew(signal: AbortSignal | undefined): Promise<Grant> {
    const options = { body: this.#claim, signal, attempts: 1, timeoutMs: this.#timeoutMs };
    const send = (): Promise<Grant> => this.#timed(() => this.#api.call('POST /locks/renew', options));
    return this.#retries.retry(send, signal, this.#options.onProblem);
  }

  #timed(send: () => Promise<Grant>): Promise<Grant & LeaseTerms> {
    const heartbeat_after_seconds = this.#ttlSeconds * RENEWAL_SHARE;
    return this.#timer.timeRequest(async () => ({ heartbeat_after_seconds, ...(await send()) }));
  }

  /** After any refusal but `lock_lost` the last deadline still stands, and the work may use it to stop. */
  #lose(cause: unknown): void {
    if (this.#state === 'ended') return;
    this.#state = 'ended';
    this.#loss = cause;
    if (hasCode(cause, 'lock_lost')) this.#timer.close();
    this.#ended.abort(cause);
  }
}
