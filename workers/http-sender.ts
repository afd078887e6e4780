/** Sends signed POSTs over kept-alive connections. It follows no redirect, and bounds both the wait and the answer. */

import { setMaxListeners } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Webhook } from 'standardwebhooks';
import { readAtMost } from '../src/basics/streams.ts';
import { BODY_LIMIT_BYTES } from '../src/http/server.ts';

const CONNECT_MS = 5000;
const ANSWER_MS = 30_000;
/** Below the idle limits of common servers, since a request on a connection that is just closing is left in doubt. */
const IDLE_MS = 1500;

interface SignedRequest {
  readonly url: string;
  /** Each adds a signature, and the recipient needs only one to match. */
  readonly secrets: readonly string[];
  /** The `webhook-id`, the same for every attempt. */
  readonly id: string;
  /** Epoch milliseconds. */
  readonly at: number;
  readonly body: string;
}

export type SendResult =
  /** `body` is null when it was cut off or is over the limit. */
  | { readonly kind: 'answered'; readonly status: number; readonly body: string | null; readonly retryAfter?: string }
  /** `unreached` is certain: not a byte of the request was written. */
  | { readonly kind: 'unreached' | 'unanswered'; readonly cause: string };

const decode = (bytes: Buffer): string => new TextDecoder().decode(bytes);

export class HttpSender {
  readonly #plain = new http.Agent({ keepAlive: true, timeout: IDLE_MS });
  readonly #secure = new https.Agent({ keepAlive: true, timeout: IDLE_MS });
  readonly #closing = new AbortController();

  constructor() {
    setMaxListeners(0, this.#closing.signal);
  }

  send({ url, secrets, id, at, body }: SignedRequest): Promise<SendResult> {
    const target = new URL(url);
    const secure = target.protocol === 'https:';
    const bytes = Buffer.from(body);
    const request = (secure ? https : http).request(target, {
      method: 'POST',
      agent: secure ? this.#secure : this.#plain,
      signal: this.#closing.signal,
      headers: {
        'content-type': 'application/json',
        'content-length': bytes.length,
        'user-agent': 'leasehold',
        'webhook-id': id,
        'webhook-timestamp': Math.floor(at / 1000),
        'webhook-signature': secrets.map((secret) => new Webhook(secret).sign(id, new Date(at), bytes)).join(' '),
      },
    });
    const giveUpAfter = (ms: number): NodeJS.Timeout =>
      setTimeout(() => request.destroy(new Error(`timed out after ${ms / 1000} s`)), ms);
    let timer = giveUpAfter(CONNECT_MS);
    let connected = false;
    const write = (): void => {
      connected = true;
      clearTimeout(timer);
      timer = giveUpAfter(ANSWER_MS);
      request.end(bytes);
    };

    return new Promise<SendResult>((resolve) => {
      const fail = (cause: string): void => resolve({ kind: connected ? 'unanswered' : 'unreached', cause });
      request.on('socket', (socket) =>
        request.reusedSocket ? write() : socket.once(secure ? 'secureConnect' : 'connect', write),
      );
      // The code alone is kept: a message may name the recipient's address, which only admins may see.
      request.on('error', (error: NodeJS.ErrnoException) => fail(error.code ?? error.message));
      request.on('upgrade', (_response, socket) => {
        socket.destroy();
        fail('it switched protocols');
      });
      request.on('response', async (response) =>
        resolve({
          kind: 'answered',
          status: response.statusCode ?? 0,
          retryAfter: response.headers['retry-after'],
          body: await readAtMost(BODY_LIMIT_BYTES, response).then(decode, () => null),
        }),
      );
    }).finally(() => clearTimeout(timer));
  }

  /** Cuts off the requests in flight, and refuses later ones. */
  close(): void {
    this.#closing.abort();
    this.#plain.destroy();
    this.#secure.destroy();
  }
}
