/** One attempt at a call, over HTTP. */
import type { Clock } from './clock.ts';
import { type Data, dataOf, type Envelope } from './envelope.ts';
import { LeaseholdError, networkError, redirectError } from './errors.ts';

export interface RequestParts {
  readonly params?: Readonly<Record<string, string>>;
  /** Values that are undefined are left out. */
  readonly query?: object;
  /** Text and bytes are a file, and are sent as they are. */
  readonly body?: object | string | Uint8Array<ArrayBuffer>;
}

/** One attempt at a call, whatever carries it. */
export interface Attempt extends RequestParts {
  /** The method and the path. */
  readonly name: string;
  readonly token: string;
  readonly idempotencyKey: string;
  readonly timeoutMs: number;
  readonly untilRefused?: boolean;
  readonly signal?: AbortSignal;
  readonly clock: Clock;
}

/** Each parameter stays one segment of the path, whatever it holds. */
export function urlOf(base: string, path: string, { params = {}, query = {} }: RequestParts = {}): URL {
  const filled = path.replace(/:(\w+)/g, (_, name) => encodeURIComponent(params[name] ?? ''));
  const url = new URL(`${base.replace(/\/+$/, '')}/api/v1${filled}`);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
  return url;
}

function encode(body: RequestParts['body']): { type?: string; content?: string | Uint8Array } {
  if (typeof body === 'string' || body instanceof Uint8Array) return { type: 'text/plain', content: body };
  return body ? { type: 'application/json', content: JSON.stringify(body) } : {};
}

export async function sendOverHttp(url: string, attempt: Attempt, send: typeof fetch = fetch): Promise<Data> {
  const { name, token, idempotencyKey, timeoutMs, signal, clock } = attempt;
  const [method, path = ''] = name.split(' ');
  const target = urlOf(url, path, attempt);
  const { type, content } = encode(attempt.body);
  const headers = {
    authorization: `Bearer ${token}`,
    'idempotency-key': idempotencyKey,
    ...(type && { 'content-type': type }),
  };

  const ended = new AbortController();
  const abort = (): void => ended.abort();
  const cancelTimeout = clock.after(timeoutMs, abort);
  signal?.addEventListener('abort', abort);
  try {
    signal?.throwIfAborted();
    const response = await send(target.href, {
      method,
      headers,
      body: content,
      redirect: 'manual',
      signal: ended.signal,
    });
    const answer = (await response.json().catch(() => null)) as Envelope | null;
    const redirected = redirectError(response, target.href);
    if (redirected) throw redirected;
    return dataOf(answer, response.status, response.headers.get('retry-after'), target.origin);
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof LeaseholdError ? error : networkError(`${target.origin} could not be reached.`, error);
  } finally {
    cancelTimeout();
    signal?.removeEventListener('abort', abort);
  }
}
