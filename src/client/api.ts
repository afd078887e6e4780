import { randomUUID } from 'node:crypto';
import { type Clock, sleep, systemClock } from './clock.ts';
import { hasCode, isTransient, LeaseholdError, networkError } from './errors.ts';
import type { AnswerOf, ListsIn, PagedRoute, RequestOf, RouteName, RowOf } from './routes.ts';

export interface ApiOptions {
  /** The server's address, such as `https://licences.example.com`. */
  readonly url: string;
  /** A Bearer token, or a function that is asked for one before each request. */
  readonly token: string | (() => Promise<string>);
  /** Called with a token that the server refused. Once it resolves, `token` is asked again and the request is repeated. */
  readonly renewToken?: (refused: string) => Promise<void>;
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
}

/** The request may be left out where nothing in it is required. */
type Arguments<Name extends RouteName> =
  object extends RequestOf<Name> ? [request?: RequestOf<Name> & CallOptions] : [request: RequestOf<Name> & CallOptions];

interface AnyRequest extends CallOptions {
  readonly params?: Readonly<Record<string, string>>;
  /** Values that are undefined are left out. */
  readonly query?: object;
  /** Text and bytes are a file, and are sent as they are. */
  readonly body?: object | string | Uint8Array<ArrayBuffer>;
}

interface Envelope {
  readonly code?: unknown;
  readonly message?: unknown;
  readonly data: Record<string, unknown>;
  readonly error: string;
}

// The first renewal may only pick up another process's token, which can have expired too.
const MAX_RENEWALS = 2;
/** A call that is told to wait longer fails at once, since someone may be waiting for it. */
const MAX_RETRY_AFTER_MS = 10_000;

/** Doubles from 200 ms to 5 s, with jitter so that clients do not return all at once. */
export function retryDelayMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** Each parameter stays one segment of the path, whatever it holds. */
function urlOf(base: string, path: string, { params = {}, query = {} }: AnyRequest): URL {
  const filled = path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(params[name] ?? ''));
  const url = new URL(`${base.replace(/\/+$/, '')}/api/v1${filled}`);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
  return url;
}

function encode(body: AnyRequest['body']): { type?: string; content?: string | Uint8Array } {
  if (typeof body === 'string' || body instanceof Uint8Array) return { type: 'text/plain', content: body };
  return body ? { type: 'application/json', content: JSON.stringify(body) } : {};
}

/** Calls `/api/v1`. A call returns the answer's `data`, or throws a `LeaseholdError`. */
export class Api {
  readonly #options: ApiOptions;
  readonly #clock: Clock;

  constructor(options: ApiOptions) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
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

  async *#pages(name: string, request: AnyRequest): AsyncGenerator<Envelope['data']> {
    for (let { query } = request; ; ) {
      const page = await this.#call(name, { ...request, query });
      yield page;
      if (!page.next_cursor) return;
      query = { ...query, cursor: page.next_cursor };
    }
  }

  async #call(name: string, request: AnyRequest): Promise<Envelope['data']> {
    const { attempts = 3, idempotencyKey = randomUUID(), signal } = request;
    for (let failures = 1; ; failures++) {
      try {
        return await this.#withToken((token) => this.#send(name, { ...request, idempotencyKey }, token));
      } catch (error) {
        if (!isTransient(error) || failures >= attempts || error.retryAfterMs > MAX_RETRY_AFTER_MS) throw error;
        await sleep(this.#clock, error.retryAfterMs + retryDelayMs(failures), signal);
      }
    }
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

  async #send(
    name: string,
    request: AnyRequest & { idempotencyKey: string },
    token: string,
  ): Promise<Envelope['data']> {
    const { url, fetch: send = fetch } = this.#options;
    const { signal, timeoutMs = 35_000, idempotencyKey } = request;
    const [method, path = ''] = name.split(' ');
    const target = urlOf(url, path, request);
    const { type, content } = encode(request.body);
    const headers = {
      authorization: `Bearer ${token}`,
      'idempotency-key': idempotencyKey,
      ...(type && { 'content-type': type }),
    };

    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const cancelTimeout = this.#clock.after(timeoutMs, abort);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const response = await send(target.href, { method, headers, body: content, signal: attempt.signal });
      const answer = (await response.json().catch(() => null)) as Envelope | null;
      // Anything without the envelope came from something in between, such as a proxy, and decides nothing.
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
