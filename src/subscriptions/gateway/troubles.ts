import type { Logger } from 'pino';

const FAILURES = {
  upstream: 'Fetches cannot be passed on',
  snapshot: 'The snapshot cannot be renewed',
  saving: 'Events cannot be saved',
  sending: 'The backlog cannot be sent',
} as const;
export type Duty = keyof typeof FAILURES;

const REPEAT_AFTER_MS = 60_000;

/** Which of a gateway's duties failed when last tried. A lasting failure is logged once a minute. */
export class Troubles {
  readonly #loggedAtMs = new Map<Duty, number>();
  readonly #log: Logger;
  readonly #stopping: AbortSignal;

  constructor(log: Logger, stopping: AbortSignal) {
    this.#log = log;
    this.#stopping = stopping;
  }

  get failing(): Duty[] {
    return [...this.#loggedAtMs.keys()];
  }

  /** Gives the work's result, or undefined when it throws. */
  async attempt<Result>(duty: Duty, work: () => Promise<Result>): Promise<{ result: Result } | undefined> {
    try {
      const result = await work();
      if (this.#loggedAtMs.delete(duty)) this.#log.info({ duty }, 'It works again');
      return { result };
    } catch (error) {
      const quietForMs = performance.now() - (this.#loggedAtMs.get(duty) ?? Number.NEGATIVE_INFINITY);
      if (quietForMs >= REPEAT_AFTER_MS && !this.#stopping.aborted) {
        this.#log.warn({ duty, cause: error instanceof Error ? error.message : error }, FAILURES[duty]);
        this.#loggedAtMs.set(duty, performance.now());
      }
      return undefined;
    }
  }
}
