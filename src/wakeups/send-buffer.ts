import { setTimeout as sleep } from 'node:timers/promises';
import { EVERY_TOPIC } from './wakeups.ts';

/** Past this many unsent topics, the other processes are told that every topic changed. */
export const MAX_UNSENT_TOPICS = 20_000;

/** Gathers topics while a send is under way and during the pause after it. The first after an idle time goes at once. */
export class SendBuffer {
  readonly #send: (topics: Set<string>) => Promise<void>;
  readonly #pauseMs: number;
  #topics = new Set<string>();
  #sending = false;

  /** `send` must not reject. */
  constructor(send: (topics: Set<string>) => Promise<void>, pauseMs: number) {
    this.#send = send;
    this.#pauseMs = pauseMs;
  }

  add(topic: string): void {
    if (this.#topics.has(EVERY_TOPIC)) return;
    if (this.#topics.add(topic).size > MAX_UNSENT_TOPICS) this.#topics = new Set([EVERY_TOPIC]);
    if (this.#sending) return;
    this.#sending = true;
    setImmediate(async () => {
      while (this.#topics.size > 0) {
        await this.flush();
        await sleep(this.#pauseMs, undefined, { ref: false });
      }
      this.#sending = false;
    });
  }

  async flush(): Promise<void> {
    const topics = this.#topics;
    this.#topics = new Set();
    if (topics.size > 0) await this.#send(topics);
  }
}
