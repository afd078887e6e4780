/** The main server, as a gateway calls it. Every call is signed, has a time limit and follows no redirect. */

import type { FastifyRequest } from 'fastify';
import { parseObject } from '../../basics/json.ts';
import { readAtMost } from '../../basics/streams.ts';
import { EVENT_HEADER, type FetchEvent, MAX_USER_AGENT_CHARACTERS } from '../events.ts';
import { EVENTS_PATH, type FeedParams, feedPath, SNAPSHOT_PATH } from '../feed.ts';
import { signatureHeaders } from '../signature.ts';
import type { GatewaySettings } from './settings.ts';

const BATCH_TIMEOUT_MS = 20_000;
const SNAPSHOT_TIMEOUT_MS = 120_000;
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Buffer;
}

interface Call {
  readonly method: string;
  readonly path: string;
  readonly signed: string;
  readonly timeoutMs: number;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  readonly stopping?: AbortSignal;
}

/** An answer in words, with the refusal's own explanation if it has one. */
export function describeAnswer({ status, body }: Answer): string {
  const { error, detail, fix } = parseObject(body) ?? {};
  return [`The main server answered ${status}`, error, detail, fix]
    .filter((part) => typeof part === 'string')
    .join(': ');
}

export class Upstream {
  readonly #settings: GatewaySettings;
  readonly #stopping: AbortSignal | undefined;

  /** `stopping` cuts short the work in the background, and leaves fetches to finish. */
  constructor(settings: GatewaySettings, stopping?: AbortSignal) {
    this.#settings = settings;
    this.#stopping = stopping;
  }

  forward({ method, params, headers }: FastifyRequest<{ Params: FeedParams }>, event: FetchEvent): Promise<Answer> {
    const json = JSON.stringify(event);
    return this.#call({
      method,
      path: feedPath(event.client, params.key),
      signed: json,
      timeoutMs: this.#settings.timeoutMs,
      headers: {
        [EVENT_HEADER]: Buffer.from(json).toString('base64url'),
        'user-agent': headers['user-agent']?.slice(0, MAX_USER_AGENT_CHARACTERS) ?? '',
      },
    });
  }

  sendEvents(events: readonly FetchEvent[]): Promise<Answer> {
    const body = JSON.stringify({ events });
    return this.#call({
      method: 'POST',
      path: EVENTS_PATH,
      signed: body,
      timeoutMs: BATCH_TIMEOUT_MS,
      headers: { 'content-type': 'application/json' },
      body,
      stopping: this.#stopping,
    });
  }

  takeSnapshot(): Promise<Answer> {
    const stopping = this.#stopping;
    return this.#call({ method: 'GET', path: SNAPSHOT_PATH, signed: '', timeoutMs: SNAPSHOT_TIMEOUT_MS, stopping });
  }

  /** Throws unless a whole answer arrives in time. */
  async #call({ method, path, signed, timeoutMs, headers, body, stopping }: Call): Promise<Answer> {
    const { upstreamUrl, secret } = this.#settings;
    const controller = new AbortController();
    const abort = (): void => controller.abort(new Error('the wait ran out'));
    const timer = setTimeout(abort, timeoutMs);
    stopping?.addEventListener('abort', abort);
    try {
      stopping?.throwIfAborted();
      const response = await fetch(upstreamUrl + path, {
        method,
        headers: { ...headers, ...signatureHeaders(secret, signed, Date.now()) },
        body,
        redirect: 'manual',
        signal: controller.signal,
      });
      const answer = await readAtMost(MAX_ANSWER_BYTES, response.body);
      return { status: response.status, headers: response.headers, body: answer };
    } catch (error) {
      const { message, code }: NodeJS.ErrnoException = Object(Object(error).cause ?? error);
      throw new Error(`No answer came from ${upstreamUrl} (${code ?? message})`);
    } finally {
      clearTimeout(timer);
      stopping?.removeEventListener('abort', abort);
    }
  }
}
