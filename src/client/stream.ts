/**
 * Chooses between a server's WebSocket and HTTP, for each attempt at a seat, lock or fence call.
 *
 * The promise: a WebSocket that is refused, hangs or dies costs a call a part of its time or one attempt, and the next
 * attempt goes over HTTP. An attempt is sent once, one way, so its answer is never older than its caller takes it to be.
 */
import { sleep, systemClock } from './clock.ts';
import type { Data } from './envelope.ts';
import { type Attempt, sendOverHttp, urlOf } from './http.ts';
import { StreamCalls } from './stream-calls.ts';

/** src/stream/routes.ts has the same list. */
const STREAMED = /^POST \/(auth\/leases|locks|fence)\//;
/** Calls wait for a WebSocket in the first moments of its opening, and each for only a part of its own time. */
const OPENING_MS = 2000;
const OPENING_SHARE = 1 / 4;
const LONGEST_PAUSE_MS = 60_000;

class Stream {
  readonly #url: string;
  #calls: StreamCalls | undefined;
  #beganMs = 0;
  #failures = 0;
  /** After a failure no WebSocket is opened until then. If it was the token that was refused, another may try. */
  #pause: { readonly untilMs: number; readonly token: string | undefined } | undefined;

  constructor(url: string) {
    this.#url = url;
  }

  send(attempt: Attempt): Promise<Data> {
    if (!this.#calls?.takesCalls) this.#calls = this.#open(attempt.token);
    const calls = this.#calls;
    if (calls && !calls.isOpen) return this.#sendOnceOpen(calls, attempt);
    return calls?.send(attempt) ?? sendOverHttp(this.#url, attempt);
  }

  async #sendOnceOpen(calls: StreamCalls, attempt: Attempt): Promise<Data> {
    const { signal, timeoutMs } = attempt;
    const beganMs = performance.now();
    const opened = new AbortController();
    const stop = (): void => opened.abort();
    signal?.addEventListener('abort', stop);
    void calls.settled.then(stop);
    const waitMs = Math.min(timeoutMs * OPENING_SHARE, this.#beganMs + OPENING_MS - beganMs);
    await sleep(systemClock, waitMs, opened.signal).catch(() => {});
    signal?.removeEventListener('abort', stop);
    signal?.throwIfAborted();
    const rest = { ...attempt, timeoutMs: timeoutMs - (performance.now() - beganMs) };
    return calls.isOpen ? this.send(rest) : sendOverHttp(this.#url, rest);
  }

  #open(token: string): StreamCalls | undefined {
    const pause = this.#pause;
    if (pause && performance.now() < pause.untilMs && (pause.token ?? token) === token) return undefined;
    this.#beganMs = performance.now();
    return new StreamCalls(urlOf(this.#url, '/stream'), token, {
      onAnswer: () => {
        this.#failures = 0;
      },
      onFailure: (tokenRefused) => {
        const pauseMs = Math.min(1000 * 2 ** this.#failures++, LONGEST_PAUSE_MS);
        this.#pause = { untilMs: performance.now() + pauseMs, token: tokenRefused ? token : undefined };
      },
    });
  }
}

/** As with the connections of `fetch`, the whole process shares them. So a new `Api` for each request opens no socket. */
const streams = new Map<string, Stream>();

export function sendPreferringStream(url: string, attempt: Attempt): Promise<Data> {
  if (!STREAMED.test(attempt.name)) return sendOverHttp(url, attempt);
  attempt.signal?.throwIfAborted();
  const stream = streams.get(url) ?? new Stream(url);
  streams.set(url, stream);
  return stream.send(attempt);
}
