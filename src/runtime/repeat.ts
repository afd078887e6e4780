import type { Services } from './services.ts';

interface Repeated {
  /** For the log, should it fail. */
  readonly name: string;
  /** The most that passes between one round's end and the next. */
  pauseMs(): number;
  /** A wake-up on one of these ends the pause. */
  readonly topics?: readonly string[];
  /** Otherwise the first round comes after a pause. */
  readonly startsAtOnce?: boolean;
  work(): Promise<unknown>;
}

/** Does background work until the process begins to stop. Gives a function that waits for its last round. */
export function repeat(
  { wakeups, log, stopping }: Services,
  { name, pauseMs, topics = [], startsAtOnce, work }: Repeated,
): () => Promise<void> {
  async function loop(): Promise<void> {
    const listener = wakeups.listen(topics);
    if (!startsAtOnce) await listener.next(pauseMs(), stopping);
    while (!stopping.aborted) {
      await work().catch((error) => log.warn({ err: error }, `${name} failed, and will be tried again`));
      await listener.next(pauseMs(), stopping);
    }
    listener.close();
  }
  const ended = loop();
  return () => ended;
}
