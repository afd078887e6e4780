import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, type CallOptions, retryDelayMs } from './api.ts';
import { LeaseholdError } from './errors.ts';
import type { AnswerOf, BodyOf, RowOf } from './routes.ts';

export type NewRun = BodyOf<'POST /runs'>;
export type LeaseRequest = NewRun['requests'][number];
export type Run = AnswerOf<'POST /runs'>;
export type CheckIn = BodyOf<'POST /runs/:id/check-in'>;
export type Terms = Omit<NewRun, 'requests' | 'predecessor' | 'label' | 'wait_seconds'>;
export type LeaseListing = Omit<AnswerOf<'GET /leases'>, 'next_cursor'>;
export type LeaseView = RowOf<'GET /leases', 'leases'>;
export type RegistrationView = RowOf<'GET /leases', 'registrations'>;
export type Person = NonNullable<LeaseView['holder']>;
export type Verification = Omit<AnswerOf<'GET /admin/verification'>, 'next_cursor'>;

/** A run, or its id. */
export type RunRef = string | { readonly run_id: string };
type Retrying = Pick<CallOptions, 'signal' | 'attempts' | 'idempotencyKey'>;

export interface WaitOptions<Waiting = Run> {
  /** Aborting it cancels the run, which leaves no waiter and no lease. */
  readonly signal?: AbortSignal;
  /** Called when the wait begins and whenever its `position` or `detail` changes. */
  readonly onWaiting?: (run: Waiting) => void;
}

export interface AcquireOptions extends WaitOptions {
  readonly ttlSeconds?: number;
  /** How long to queue for keys that are taken. The default is not to. */
  readonly waitSeconds?: number;
  readonly label?: string;
  readonly predecessor?: RunRef;
  /** Further fields of the run. */
  readonly terms?: Terms;
  readonly idempotencyKey?: string;
}

/** A waiter outlasts a restart of the server, but not an outage of this length. */
const OUTAGE_MS = 15 * 60_000;

const idOf = (run: RunRef): string => (typeof run === 'string' ? run : run.run_id);

/** Reserves keys. A refusal is a `LeaseholdError`, whose `body.reason` names the rule. */
export class Reservations {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Starts any run. One that answers `waiting` needs `waitFor`. */
  start(body: NewRun, options?: Retrying): Promise<Run> {
    return this.#api.call('POST /runs', { ...options, body });
  }

  /** Resolves only once all the keys are held. A wait that ends otherwise throws `wait_lapsed` or `wait_cancelled`. */
  async acquire(keys: readonly string[], options: AcquireOptions = {}): Promise<Run> {
    const { ttlSeconds, waitSeconds, label, predecessor, terms, idempotencyKey, signal } = options;
    signal?.throwIfAborted();
    // The signal is kept from this call: without its answer there would be no run to cancel.
    const started = await this.start(
      {
        requests: [{ op: 'acquire', keys, ttl_seconds: ttlSeconds }],
        predecessor: predecessor && idOf(predecessor),
        wait_seconds: waitSeconds,
        label,
        ...terms,
      },
      { idempotencyKey },
    );
    const run = await this.waitFor(started, options);
    if (run.status === 'done') return run;
    throw new LeaseholdError({ error: `wait_${run.status}`, detail: run.detail ?? undefined });
  }

  /** Polls, through restarts of the server, until the run is `done`, `lapsed` or `cancelled`. */
  async waitFor(run: Run, { signal, onWaiting }: WaitOptions = {}): Promise<Run> {
    let latest = run;
    try {
      for (let before: Run | undefined; latest.status === 'waiting'; ) {
        if (latest.position !== before?.position || latest.detail !== before?.detail) onWaiting?.(latest);
        before = latest;
        latest = await this.#poll(run.run_id, signal);
      }
      signal?.throwIfAborted();
      return latest;
    } catch (error) {
      // The grant may have been made all the same. If the cancel fails too, the first error says more.
      await this.cancel(run).catch(() => {});
      throw signal?.aborted ? signal.reason : error;
    }
  }

  renew(run: RunRef, keys: readonly string[], ttlSeconds: number, options?: Retrying): Promise<Run> {
    return this.#startAfter(run, { op: 'renew', keys, ttl_seconds: ttlSeconds }, options);
  }

  release(run: RunRef, keys: readonly string[], options?: Retrying): Promise<Run> {
    return this.#startAfter(run, { op: 'release', keys }, options);
  }

  /** With `expectedRun`, it is refused if the keys have changed hands since you looked. */
  forceRelease(keys: readonly string[], reason: string, expectedRun?: RunRef): Promise<Run> {
    const expected_run = expectedRun && idOf(expectedRun);
    return this.start({ requests: [{ op: 'force_release', keys, reason, expected_run }] });
  }

  register(prefix: string): Promise<Run> {
    return this.start({ requests: [{ op: 'register', prefix }] });
  }

  unregister(prefix: string, reason?: string): Promise<Run> {
    return this.start({ requests: [{ op: 'unregister', prefix, reason }] });
  }

  show(run: RunRef): Promise<Run> {
    return this.#api.call('GET /runs/:id', { params: { id: idOf(run) } });
  }

  /** Leaves the queue, and releases whatever this run was granted. */
  cancel(run: RunRef, options?: Retrying): Promise<Run> {
    return this.#api.call('POST /runs/:id/cancel', { ...options, params: { id: idOf(run) } });
  }

  /** Shows that the run's lineage is alive, and answers the keys that it still holds. */
  checkIn(
    run: RunRef,
    { body = {}, ...options }: CallOptions & { body?: CheckIn } = {},
  ): Promise<AnswerOf<'POST /runs/:id/check-in'>> {
    return this.#api.call('POST /runs/:id/check-in', { ...options, body, params: { id: idOf(run) } });
  }

  /** What is held, registered and draining under a prefix. Each page has the registrations that contain its keys. */
  leases(prefix = '', pageSize = 1000): AsyncGenerator<AnswerOf<'GET /leases'>> {
    return this.#api.pages('GET /leases', { query: { prefix, limit: pageSize } });
  }

  /** For admins: replays the action log, derives each recorded action again, and compares. */
  async verify(): Promise<Verification> {
    const total: Verification = { subjects: 0, entries: 0, actions: 0, mismatches: [] };
    for await (const page of this.#api.pages('GET /admin/verification')) {
      total.subjects += page.subjects;
      total.entries += page.entries;
      total.actions += page.actions;
      total.mismatches.push(...page.mismatches);
    }
    return total;
  }

  #startAfter(run: RunRef, request: LeaseRequest, options?: Retrying): Promise<Run> {
    return this.start({ requests: [request], predecessor: idOf(run) }, options);
  }

  async #poll(id: string, signal: AbortSignal | undefined): Promise<Run> {
    const giveUpAt = performance.now() + OUTAGE_MS;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#api.call('POST /runs/:id/wait', { params: { id }, signal, attempts: 1 });
      } catch (error) {
        if (!(error instanceof LeaseholdError && error.transient) || performance.now() > giveUpAt) throw error;
        await sleep(retryDelayMs(failures), undefined, { signal });
      }
    }
  }
}
