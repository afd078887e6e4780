/** One actor's way to the servers: a bare connection, a short patience, and the other server after a failure. */
import { setTimeout as sleep } from 'node:timers/promises';
import { openHttp } from '../../../bench/harness/wire.ts';
import { addressOf } from '../rig/rig.ts';

/** Shorter than a freeze, so that a thawed server works through requests whose senders have moved on. */
const ANSWER_MS = 2000;
const AFTER_FAILURE_MS = 150;

export const bearer = (token) => `authorization: Bearer ${token}\r\n`;

export class Caller {
  #servers;
  #random;
  #turn;
  #opening;
  #port;

  constructor(servers, random) {
    this.#servers = servers;
    this.#random = random;
    this.#turn = random.below(servers.length);
  }

  /** A `body` that is text is sent as it is. Resolves to the answer's JSON, or to nothing if there was none. */
  async post(path, body, headers) {
    const port = addressOf(this.#servers[this.#turn % this.#servers.length])?.port;
    if (port !== this.#port) this.close();
    let timer;
    const answer = await new Promise((resolve) => {
      if (!port) return resolve(undefined);
      timer = setTimeout(resolve, ANSWER_MS);
      this.#port = port;
      this.#opening ??= openHttp(port);
      this.#opening
        .then(({ post }) => post(path, typeof body === 'string' ? body : JSON.stringify(body), headers))
        .then(resolve, () => resolve(undefined));
    });
    clearTimeout(timer);
    const failed = !answer || answer.code >= 50_000;
    if (failed || this.#random.chance(0.005)) {
      this.close();
      this.#turn++;
    }
    return answer;
  }

  /** Repeats `send`, which resolves to a record, while its outcome is unknown, as a careful client does. */
  async insist(send, { stopping }, attempts = 20) {
    for (let attempt = 1; ; attempt++) {
      const record = await send();
      if (record.outcome !== 'unknown') return record;
      await sleep(AFTER_FAILURE_MS);
      if (attempt === attempts || stopping.aborted) return record;
    }
  }

  close() {
    this.#opening?.then(
      ({ close }) => close(),
      () => {},
    );
    this.#opening = undefined;
  }
}
