import type { Logger } from 'pino';

const FAILURES = {
  upstream: 'Fetches cannot be passed on',
  snapshot: 'The snapshot cannot be renewed',
  saving: 'Events cannot be saved',
  sending: 'The backlog cannot be sent',
} as const;
export type Activity = keyof typeof FAILURES;

const REPEAT_AFTER_MS = 60_000;

/** Which of a gateway's activities failed when last tried. A lasting failure is logged once a minute. */
export class Health {
  readonly #loggedAtMs = new Map<Activity, number>();
  readonly #log: Logger;
  readonly #stopping: AbortSignal;

  constructor(log: Logger, stopping: AbortSignal) {
    this.#log = log;
    this.#stopping = stopping;
  }

  get failing(): Activity[] {
    return [...this.#loggedAtMs.keys()];
  }

  /** Gives the work's result, or undefined when it throws. */
  async run<Result>(activity: Activity, work: () => Promise<Result>): Promise<{ result: Result } | undefined> {
    try {
      const result = await work();
      if (this.#loggedAtMs.delete(activity)) this.#log.info({ activity }, 'It works again');
      return { result };
    } catch (error) {
      const quietForMs = performance.now() - (this.#loggedAtMs.get(activity) ?? Number.NEGATIVE_INFINITY);
      if (quietForMs >= REPEAT_AFTER_MS && !this.#stopping.aborted) {
        this.#log.warn({ activity, cause: error instanceof Error ? error.message : error }, FAILURES[activity]);
        this.#loggedAtMs.set(activity, performance.now());
      }
      return undefined;
    }
  }
}
