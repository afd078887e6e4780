/** The calls in flight on one WebSocket: it numbers their frames, matches the answers and cancels those that are given up. */
import { type Data, dataOf, type Envelope } from './envelope.ts';
import { networkError } from './errors.ts';
import type { Attempt } from './http.ts';
import { StreamSocket } from './stream-socket.ts';

/** Both are within the server's limits. Further calls open another WebSocket, and a longer one goes over HTTP. */
const MAX_CALLS = 1000;
const MAX_FRAME_LENGTH = 2048;

interface Answer extends Envelope {
  readonly id: number;
  readonly retry_after_seconds?: number;
}

interface Pending {
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

export interface StreamListener {
  onAnswer(): void;
  /** The WebSocket did not open, or does not work. */
  onFailure(tokenRefused: boolean): void;
}

export class StreamCalls {
  readonly #origin: string;
  readonly #token: string;
  readonly #listener: StreamListener;
  readonly #socket: StreamSocket;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #answers = 0;
  #retired = false;

  constructor(url: URL, token: string, listener: StreamListener) {
    this.#origin = url.origin;
    this.#token = token;
    this.#listener = listener;
    this.#socket = new StreamSocket(url, token, {
      onMessage: (text) => this.#receive(text),
      onClose: (cause, status) => {
        const wasWorking = this.#answers > 0 && !cause;
        if (!wasWorking && !this.#retired) listener.onFailure(status === 401);
        this.#retired = true;
        const error = networkError(`${this.#origin} could not be reached.`, cause);
        for (const { reject } of this.#pending.values()) reject(error);
      },
    });
  }

  get isOpen(): boolean {
    return this.#socket.isOpen;
  }

  /** Resolves once the WebSocket has opened or failed to. */
  get settled(): Promise<void> {
    return this.#socket.settled;
  }

  get takesCalls(): boolean {
    return !this.#retired && !this.#socket.isClosing && this.#pending.size < MAX_CALLS;
  }

  /** Gives nothing for a call that is too long for a frame. */
  send(attempt: Attempt): Promise<Data> | undefined {
    const { name, token, body, untilRefused } = attempt;
    const id = ++this.#lastId;
    const frame = JSON.stringify({
      id,
      path: name.slice('POST '.length),
      body: untilRefused ? { ...Object(body), wait_seconds: undefined } : body,
      // A header loses the white space at its ends, such as the newline of a token that was read from a file.
      token: token === this.#token ? undefined : token.trim(),
      // The other calls are harmless to repeat.
      idempotency_key: name === 'POST /auth/leases/transfer' ? attempt.idempotencyKey : undefined,
    });
    return frame.length > MAX_FRAME_LENGTH ? undefined : this.#exchange(id, frame, attempt);
  }

  async #exchange(id: number, frame: string, { signal, clock, timeoutMs, untilRefused }: Attempt): Promise<Data> {
    const answering = new Promise<Answer>((resolve, reject) => this.#pending.set(id, { resolve, reject }));
    const answersBefore = this.#answers;
    const abort = (): void => this.#cancel(id, signal?.reason);
    const cancelTimeout = untilRefused ? undefined : clock.after(timeoutMs, () => this.#timeOut(id, answersBefore));
    signal?.addEventListener('abort', abort);
    this.#socket.setBusy(true);
    this.#socket.send(frame);
    try {
      const { id: _, retry_after_seconds, ...envelope } = await answering;
      return dataOf(envelope, Number(envelope.code) / 100, retry_after_seconds, this.#origin);
    } finally {
      cancelTimeout?.();
      signal?.removeEventListener('abort', abort);
      this.#pending.delete(id);
      this.#socket.setBusy(this.#pending.size > 0);
    }
  }

  /** A WebSocket that has answered nothing for a call's whole time takes no more calls. Its waits go on while it lives. */
  #timeOut(id: number, answersBefore: number): void {
    if (this.#answers === answersBefore && !this.#retired) {
      this.#retired = true;
      this.#listener.onFailure(false);
    }
    this.#cancel(id, networkError(`${this.#origin} could not be reached.`, new Error('No answer came in time')));
  }

  #cancel(id: number, reason: unknown): void {
    this.#socket.send(JSON.stringify({ id, cancel: true }));
    this.#pending.get(id)?.reject(reason);
  }

  /** What it throws closes the WebSocket. */
  #receive(text: string): void {
    const answer: Answer = JSON.parse(text);
    if (typeof answer.code !== 'number') throw new Error('Something answered, but not as Leasehold does');
    const pending = this.#pending.get(answer.id);
    if (!pending) return;
    this.#answers++;
    this.#listener.onAnswer();
    pending.resolve(answer);
  }
}
