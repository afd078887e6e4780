import type { Wakeups } from './wakeups.ts';

export const MAX_POLL_SECONDS = 25;
/** Keeps a call from spinning on a deadline that the database's clock is slow to reach. */
export const SHORTEST_PAUSE_MS = 10;
/** A timer may fire this much early, which at the end of a poll would cost one check more. */
export const TIMER_SLACK_MS = 2;

interface LongPoll<Answer> {
  readonly topics: readonly string[];
  readonly seconds: number;
  readonly signal: AbortSignal;
  /** Gives the answer or else, unless this is the last check, the most milliseconds to wait for a wake-up. */
  check(isLast: boolean): Promise<Answer | number>;
}

/** Checks now and at each wake-up, until there is an answer, the time is up or the signal is aborted. */
export async function longPoll<Answer extends object>(
  wakeups: Wakeups,
  { topics, seconds, signal, check }: LongPoll<Answer>,
): Promise<Answer> {
  const endsAt = performance.now() + seconds * 1000;
  const listener = wakeups.listen(topics);
  try {
    for (;;) {
      const result = await check(signal.aborted || performance.now() >= endsAt);
      if (typeof result !== 'number') return result;
      const leftMs = endsAt - performance.now() + TIMER_SLACK_MS;
      await listener.next(Math.min(Math.max(result, SHORTEST_PAUSE_MS), leftMs), signal);
    }
  } finally {
    listener.close();
  }
}
