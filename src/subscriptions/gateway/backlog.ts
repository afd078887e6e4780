/** The events that a gateway has yet to send to the main server, a file for each. */
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { FetchEvent } from '../events.ts';
import type { StateDirectory } from './state-directory.ts';
import { listEventFiles, uploadEvents } from './upload.ts';
import type { Upstream } from './upstream.ts';

const MAX_BACKLOG_EVENTS = 1_000_000;

export class Backlog {
  readonly #state: StateDirectory;
  readonly #files: Set<string>;

  private constructor(state: StateDirectory, files: string[]) {
    this.#state = state;
    this.#files = new Set(files);
  }

  static async load(state: StateDirectory): Promise<Backlog> {
    return new Backlog(state, await listEventFiles(state.backlog));
  }

  get size(): number {
    return this.#files.size;
  }

  /** The event is on disk when this returns. */
  async save(event: FetchEvent): Promise<void> {
    const file = `${event.eventId}.json`;
    await this.#write(file, `${JSON.stringify(event)}\n`);
    this.#files.add(file);
  }

  /** Throws unless an event could be saved now. */
  probe(): Promise<void> {
    return this.#write('.probe', '\n');
  }

  /** Neither a removal nor a move is synced: one that a crash undoes only has its event sent again. */
  async send(upstream: Upstream, log: Logger): Promise<void> {
    const { backlog, setAside } = this.#state;
    for await (const { file, rejection } of uploadEvents(upstream, backlog, this.#files)) {
      if (rejection) {
        await rename(join(backlog, file), join(setAside, file));
        log.warn({ file, rejection }, 'An event was set aside');
      }
      this.#files.delete(file);
    }
  }

  async #write(file: string, content: string): Promise<void> {
    if (this.size >= MAX_BACKLOG_EVENTS) throw new Error(`The backlog is full, at ${MAX_BACKLOG_EVENTS} events`);
    await this.#state.write(join(this.#state.backlog, file), content);
  }
}
