import { randomUUID } from 'node:crypto';
import { type Clock, sleep, systemClock } from './clock.ts';
import type { Data } from './envelope.ts';
import { hasCode, isTransient } from './errors.ts';
import { type Attempt, type RequestParts, sendOverHttp } from './http.ts';
import type { AnswerOf, ListsIn, PagedRoute, RequestOf, RouteName, RowOf } from './routes.ts';
import { sendPreferringStream } from './stream.ts';

export interface ApiOptions {
  /** The server's address, such as `https://licences.example.com`. */
  readonly url: string;
  /** A Bearer token, or a function that is asked for one before each request. */
  readonly token: string | (() => Promise<string>);
  /** Called with a token that the server refused. Once it resolves, `token` is asked again and the request is repeated. */
  readonly renewToken?: (refused: string) => Promise<void>;
  /** With this, every call goes through it. Without, seat, lock and fence calls prefer a WebSocket. */
  readonly fetch?: typeof fetch;
  readonly clock?: Clock;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** How often to try while the failure is transient. The default is 3. */
  readonly attempts?: number;
  /** For each attempt. The default is 35 s, which outlasts a long poll. */
  readonly timeoutMs?: number;
  /** The default is a new one, which every attempt of this call shares. */
  readonly idempotencyKey?: string;
  /** For a watch. Over a WebSocket it then waits until it is refused, whatever `wait_seconds` and `timeoutMs` say. */
  readonly untilRefused?: boolean;
}

/** The request may be left out where nothing in it is required. */
type Arguments<Name extends RouteName> =
  object extends RequestOf<Name> ? [request?: RequestOf<Name> & CallOptions] : [request: RequestOf<Name> & CallOptions];

type AnyRequest = CallOptions & RequestParts;

// The first renewal may only pick up another process's token, which can have expired too.
const MAX_RENEWALS = 2;
/** A call that is told to wait longer fails at once, since someone may be waiting for it. */
const MAX_RETRY_AFTER_MS = 10_000;

/** Doubles from 200 ms to 5 s, with jitter so that clients do not return all at once. */
export function retryDelayMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** Calls `/api/v1`. A call returns the answer's `data`, or throws a `LeaseholdError`. */
export class Api {
  readonly clock: Clock;
  readonly #options: ApiOptions;

  constructor(options: ApiOptions) {
    this.#options = options;
    this.clock = options.clock ?? systemClock;
  }

  call<Name extends RouteName>(name: Name, ...request: Arguments<Name>): Promise<AnswerOf<Name>>;
  call(name: string, request: AnyRequest = {}): Promise<unknown> {
    return this.#call(name, request);
  }

  /** Every page of a list. */
  pages<Name extends PagedRoute>(name: Name, ...request: Arguments<Name>): AsyncGenerator<AnswerOf<Name>>;
  pages(name: string, request: AnyRequest = {}): AsyncGenerator<unknown> {
    return this.#pages(name, request);
  }

  /** Every row of a list. `field` is the name under which the answer holds them. */
  list<Name extends PagedRoute, Field extends ListsIn<AnswerOf<Name>>>(
    name: Name,
    field: Field,
    ...request: Arguments<Name>
  ): AsyncGenerator<RowOf<Name, Field>>;
  async *list(name: string, field: string, request: AnyRequest = {}): AsyncGenerator<unknown> {
    const query = { limit: 1000, ...request.query };
    for await (const page of this.#pages(name, { ...request, query })) yield* [page[field]].flat();
  }

  async *#pages(name: string, request: AnyRequest): AsyncGenerator<Data> {
    for (let { query } = request; ; ) {
      const page = await this.#call(name, { ...request, query });
      yield page;
      if (!page.next_cursor) return;
      query = { ...query, cursor: page.next_cursor };
    }
  }

  async #call(name: string, request: AnyRequest): Promise<Data> {
    const { attempts = 3, idempotencyKey = randomUUID(), timeoutMs = 35_000, signal } = request;
    const { params, query, body, untilRefused } = request;
    const { clock } = this;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#withToken((token) =>
          this.#send({ name, params, query, body, token, idempotencyKey, timeoutMs, untilRefused, signal, clock }),
        );
      } catch (error) {
        if (!isTransient(error) || failures >= attempts || error.retryAfterMs > MAX_RETRY_AFTER_MS) throw error;
        await sleep(clock, error.retryAfterMs + retryDelayMs(failures), signal);
      }
    }
  }

  async #withToken(send: (token: string) => Promise<Data>): Promise<Data> {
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

  #send(attempt: Attempt): Promise<Data> {
    const { url, fetch: hostFetch } = this.#options;
    return hostFetch ? sendOverHttp(url, attempt, hostFetch) : sendPreferringStream(url, attempt);
  }
}
