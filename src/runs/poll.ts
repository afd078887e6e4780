/**
 * The long poll. Only a waiter's own poll grants it anything, unless it is detached, so one that has died gets no key.
 *
 * A waiter is decided again, under its spaces' locks, only when it is woken or is found to be due. Otherwise a poll just
 * keeps its place, at its start and at its end.
 */
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Call } from '../http/operation.ts';
import { longPoll } from '../wakeups/long-poll.ts';
import { answerWith, type RunAnswer, type RunServices } from './answer.ts';
import { checkWaiter } from './check-waiter.ts';
import type { KeepAlives } from './keep-alive.ts';

const LONG_POLL_SECONDS = 10;

/** Long polls end on a whole second, so that those of many waiters end, and begin again, in a few batches. */
function aligned(seconds: number): number {
  return seconds < LONG_POLL_SECONDS ? seconds : seconds - ((performance.now() / 1000) % 1);
}

/** Answers as soon as the run has stopped waiting, and otherwise after `seconds`. */
export async function pollRun(
  services: RunServices,
  keepAlives: KeepAlives,
  call: Pick<Call, 'tokenHash' | 'transact' | 'signal'>,
  runId: string,
  seconds: number,
): Promise<Outcome<RunAnswer>> {
  const { tokenHash } = call;
  const signal = call.signal();
  const checkInFull = (isLast: boolean): Promise<Outcome<RunAnswer> | number> =>
    call.transact(async (tx, caller) => {
      const checked = await checkWaiter(tx, services, caller, runId, signal);
      if (isRefusal(checked)) return checked;
      return isLast || checked.remainingMs === undefined
        ? answerWith(tx, services, checked.run)
        : checked.remainingMs + 1;
    });

  const poller = await keepAlives.submit({ tokenHash });
  if (isRefusal(poller)) return poller;
  let checks = 0;
  return longPoll<Outcome<RunAnswer>>(services.wakeups, {
    // The loss of a user's rights is published under the user's id.
    topics: [runId, poller.caller.userId],
    seconds: aligned(seconds),
    signal,
    async check(isLast) {
      const wasWoken = checks++ > 0 && !isLast;
      if (wasWoken) return checkInFull(false);
      const kept = await keepAlives.submit({ tokenHash, runId, isLast });
      if (isRefusal(kept)) return kept;
      if (kept.answer) return kept.answer;
      return isLast || kept.remainingMs === undefined ? checkInFull(isLast) : kept.remainingMs + 1;
    },
  });
}
