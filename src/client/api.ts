import { randomUUID } from 'node:crypto';
import { type Clock, sleep, systemClock } from './clock.ts';
import { hasCode, isTransient, LeaseholdError, networkError } from './errors.ts';

export interface ApiOptions {
  /** The server's address, such as `https://licences.example.com`. */
  readonly url: string;
  /** A Bearer token, or a function that is asked for one before each request. */
  readonly token: string | (() => Promise<string>);
  /** Told of a token that the server refused. Once it resolves, `token` is asked again and the request is repeated. */
  readonly renewToken?: (refused: string) => Promise<void>;
  readonly fetch?: typeof fetch;
  readonly clock?: Clock;
}

export interface CallOptions {
  readonly body?: object;
  /** Sent as it is, in place of `body`. */
  readonly file?: string | Uint8Array<ArrayBuffer>;
  /** Values that are undefined are left out. */
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly signal?: AbortSignal;
  /** How often to try while the failure is transient. The default is 3. */
  readonly attempts?: number;
  /** For each attempt. The default is 35 s, which outlasts a long poll. */
  readonly timeoutMs?: number;
  /** The default is a new one, which every attempt of this call shares. */
  readonly idempotencyKey?: string;
}

interface Paged {
  readonly next_cursor: string | null;
}

interface Envelope<Data> {
  readonly code?: unknown;
  readonly message?: unknown;
  readonly data: Data;
  readonly error: string;
}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

// The first renewal may only pick up another process's token, which can have expired too.
const MAX_RENEWALS = 2;
/** A call that is told to wait longer fails at once, since someone may be waiting for it. */
const MAX_RETRY_AFTER_MS = 10_000;

/** Builds a path in which each value stays one segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** Doubles from 200 ms to 5 s, with jitter so that clients do not return all at once. */
export function retryDelayMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** Calls `/api/v1`. A call returns the answer's `data`, or throws a `LeaseholdError`. */
export class Api {
  readonly #options: ApiOptions;
  readonly #clock: Clock;

  constructor(options: ApiOptions) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
  }

  async call<Data = object>(method: Method, route: string, options: CallOptions = {}): Promise<Data> {
    const { attempts = 3, idempotencyKey = randomUUID(), signal } = options;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#withToken((token) => this.#send<Data>(method, route, { ...options, idempotencyKey }, token));
      } catch (error) {
        if (!isTransient(error) || failures >= attempts || error.retryAfterMs > MAX_RETRY_AFTER_MS) throw error;
        await sleep(this.#clock, error.retryAfterMs + retryDelayMs(failures), signal);
      }
    }
  }

  /** Every row of a paged list. `field` is the name under which the answer holds them. */
  async *list<Row>(route: string, field: string, query: CallOptions['query'] = {}): AsyncGenerator<Row> {
    for await (const page of this.pages<Record<string, Row[]>>(route, query)) yield* page[field] ?? [];
  }

  async *pages<Page>(route: string, query: CallOptions['query'] = {}): AsyncGenerator<Page & Paged> {
    let cursor: string | undefined;
    do {
      const page = await this.call<Page & Paged>('GET', route, {
        query: { limit: 1000, ...query, cursor },
      });
      yield page;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }

  async #withToken<Data>(send: (token: string) => Promise<Data>): Promise<Data> {
    const { token, renewToken } = this.#options;
    for (let renewals = 0; ; renewals++) {
      const bearer = typeof token === 'string' ? token : await token();
      try {
        return await send(bearer);
      } catch (error) {
        if (!renewToken || !hasCode(error, 'invalid_token') || renewals === MAX_RENEWALS) throw error;
        await renewToken(bearer);
      }
    }
  }

  async #send<Data>(
    method: Method,
    route: string,
    options: CallOptions & { idempotencyKey: string },
    token: string,
  ): Promise<Data> {
    const { url, fetch: send = fetch } = this.#options;
    const { body, query = {}, signal, timeoutMs = 35_000, idempotencyKey } = options;
    const target = new URL(`${url.replace(/\/+$/, '')}/api/v1${route}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) target.searchParams.set(name, `${value}`);
    const headers = {
      authorization: `Bearer ${token}`,
      'idempotency-key': idempotencyKey,
      ...(body && { 'content-type': 'application/json' }),
      ...(options.file !== undefined && { 'content-type': 'text/plain' }),
    };

    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const cancelTimeout = this.#clock.after(timeoutMs, abort);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const response = await send(target.href, {
        method,
        headers,
        body: options.file ?? (body && JSON.stringify(body)),
        signal: attempt.signal,
      });
      const answer = (await response.json().catch(() => null)) as Envelope<Data> | null;
      // Anything without the envelope came from something in between, such as a proxy, and is no verdict.
      if (response.ok && answer?.code === 0 && answer.message === 'success') return answer.data;
      // Seconds only. A date would have to be compared with this computer's clock.
      const retryAfterMs = Math.max(Number(response.headers.get('retry-after')) * 1000, 0) || 0;
      if (answer?.code === response.status * 100) throw new LeaseholdError(answer, response.status, { retryAfterMs });
      const detail = `${target.origin} answered ${response.status}, but not as Leasehold does.`;
      throw new LeaseholdError({ error: 'network_error', detail }, undefined, { retryAfterMs });
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof LeaseholdError ? error : networkError(`${target.origin} could not be reached.`, error);
    } finally {
      cancelTimeout();
      signal?.removeEventListener('abort', abort);
    }
  }
}
