/** Locks with fencing tokens, used as those of the Web Locks API are. */
import type { Api } from './api.ts';
import { type HolderOptions, LockHolder, POLL_SECONDS } from './lock-holder.ts';
import { Retries } from './retries.ts';
import type { AnswerOf } from './routes.ts';

export type LockOptions = HolderOptions;

export interface Lock {
  readonly name: string;
  /** Higher than that of every earlier grant of this name. Send it with each write that the lock guards. */
  readonly token: number;
  /** Aborted before the lock can pass to another. The work must then stop. */
  readonly signal: AbortSignal;
}

type Work<Held, Result> = (lock: Held) => Result | PromiseLike<Result>;

const OPTIONS = ['signal', 'ifAvailable', 'ttlSeconds', 'value', 'onProblem'];

/** A misspelt option, or the Web Locks API's `steal` or shared `mode`, must not pass for having worked. */
function checkOptions(options: LockOptions): void {
  for (const [name, value] of Object.entries(options)) {
    if (!value || OPTIONS.includes(name) || (name === 'mode' && value === 'exclusive')) continue;
    throw new TypeError(`A lock has no option ${name}. It is always exclusive, and takes ${OPTIONS.join(', ')}.`);
  }
}

export class Locks {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /**
   * Waits for the lock, holds it while `work` runs, and gives the result of `work`. If the lock was lost meanwhile, it
   * rejects with the cause instead, once `work` has ended. With `ifAvailable`, `work` gets null if the lock is taken.
   */
  request<Result>(name: string, work: Work<Lock, Result>): Promise<Result>;
  request<Result>(
    name: string,
    options: LockOptions & { ifAvailable?: false },
    work: Work<Lock, Result>,
  ): Promise<Result>;
  request<Result>(name: string, options: LockOptions, work: Work<Lock | null, Result>): Promise<Result>;
  async request<Result>(
    name: string,
    second: LockOptions | Work<Lock, Result> = {},
    third?: Work<never, Result>,
  ): Promise<Result> {
    const options = typeof second === 'function' ? {} : second;
    const work = (typeof second === 'function' ? second : third) as Work<Lock | null, Result>;
    if (typeof work !== 'function') throw new TypeError('The last argument must be the function that uses the lock.');
    checkOptions(options);
    const holder = new LockHolder(this.#api, name, options);
    if (!(await holder.acquire())) return work(null);
    try {
      const result = await work({ name, token: holder.token, signal: holder.signal });
      if (holder.loss()) throw holder.loss();
      return result;
    } catch (error) {
      // Node's own functions wrap the reason of the signal that stopped them.
      throw error instanceof Error && error.name === 'AbortError' ? (holder.loss() ?? error) : error;
    } finally {
      await holder.release();
    }
  }

  /** Gives the lock's token and value now, and again whenever it has changed hands. Both are null while it is free. */
  async *observe(
    name: string,
    { signal, onProblem }: Pick<LockOptions, 'signal' | 'onProblem'> = {},
  ): AsyncGenerator<AnswerOf<'POST /locks/observe'>, never> {
    const api = this.#api;
    const retries = new Retries(api.clock, () => 0);
    let seen = await api.call('POST /locks/observe', { body: { name }, signal });
    for (yield seen; ; ) {
      const beganMs = api.clock.monotonicMs();
      const request = { body: { name, token: seen.token, wait_seconds: POLL_SECONDS }, signal, attempts: 1 };
      seen = await retries.retry(() => api.call('POST /locks/observe', request), signal, onProblem);
      if (seen.token === request.body.token) await retries.waitForNextPoll(beganMs, signal);
      else yield seen;
    }
  }
}
