/**
 * Wake-ups through LISTEN and NOTIFY, on one connection for each process and outside every request's transaction.
 *
 * The promise: a running process loses none. What it could not send goes once it is connected again, and since it cannot
 * know what it missed meanwhile, it then wakes all of its listeners.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Logger } from 'pino';
import { driverConfig } from '../db/connections/tls.ts';
import { CHANNEL, Messages } from './messages.ts';
import { SendBuffer } from './send-buffer.ts';
import { EVERY_TOPIC, type Relay, type Wake } from './wakeups.ts';

const RECONNECT_MS = 250;
/** A connection that only listens would never notice that its peer has vanished. */
const PING_MS = 2000;
const SILENCE_MS = 5000;

interface Options {
  readonly url: string;
  /** The least time between two sends. */
  readonly pauseMs: number;
  readonly wake: Wake;
  readonly log: Logger;
}

export class PostgresRelay implements Relay {
  readonly #options: Options;
  readonly #messages = new Messages();
  readonly #buffer: SendBuffer;
  readonly #closing = new AbortController();
  #client: pg.Client | undefined;
  #reconnecting: Promise<void> | undefined;

  constructor(options: Options) {
    this.#options = options;
    this.#buffer = new SendBuffer((topics) => this.#notify(topics), options.pauseMs);
  }

  /** Resolves after the first try to connect, whatever came of it. */
  async open(): Promise<void> {
    await this.#connect().catch((err) => this.#options.log.warn({ err }, 'Wake-ups cannot reach the database'));
    this.#reconnecting = this.#stayConnected();
  }

  send(topic: string): void {
    this.#buffer.add(topic);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#reconnecting;
    await this.#buffer.flush();
    const client = this.#client;
    this.#client = undefined;
    await client?.end();
  }

  async #notify(topics: Set<string>): Promise<void> {
    const messages = this.#messages.pack(topics);
    const sent = await this.#run('select pg_notify($1, message) from unnest($2::text[]) message', [CHANNEL, messages]);
    if (!sent && !this.#closing.signal.aborted) for (const topic of topics) this.#buffer.add(topic);
  }

  async #stayConnected(): Promise<void> {
    const { signal } = this.#closing;
    let pingedAt = performance.now();
    while (await sleep(RECONNECT_MS, true, { signal }).catch(() => false)) {
      if (!this.#client) {
        // The loss has been logged, and each failed try would only repeat it.
        await this.#connect().catch(() => {});
      } else if (performance.now() - pingedAt >= PING_MS) {
        await this.#run('');
        pingedAt = performance.now();
      }
    }
  }

  async #connect(): Promise<void> {
    const { url, wake } = this.#options;
    const client = new pg.Client({
      ...driverConfig(url),
      application_name: 'leasehold wake-ups',
      pipeline: true,
      connectionTimeoutMillis: SILENCE_MS,
      query_timeout: SILENCE_MS,
    });
    client.on('error', (error) => this.#drop(client, error));
    client.on('notification', ({ payload = '' }) => this.#messages.unpack(payload, wake));
    try {
      await client.connect();
      // A hint need not be durable, so it waits for no disk and no standby.
      await client.query(`set synchronous_commit = off; listen ${CHANNEL}`);
    } catch (error) {
      client.connection.stream.destroy();
      throw error;
    }
    this.#client = client;
    wake(EVERY_TOPIC);
  }

  /** Resolves to whether the statement succeeded. */
  async #run(text: string, values?: unknown[]): Promise<boolean> {
    const client = this.#client;
    if (!client) return false;
    try {
      await client.query(text, values);
      return true;
    } catch (error) {
      this.#drop(client, error);
      return false;
    }
  }

  #drop(client: pg.Client, err: unknown): void {
    if (client !== this.#client) return;
    this.#client = undefined;
    client.connection.stream.destroy();
    this.#options.log.warn({ err }, 'Wake-ups lost their database connection, and will reconnect');
  }
}
