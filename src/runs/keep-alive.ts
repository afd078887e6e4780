/** The cheap part of a long poll, for all the polls that reach it together in one transaction. */
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { Batcher } from '../db/batcher.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { checkAccess, readCallers } from '../identity/callers.ts';
import { indexBy } from '../reservations/context/rows.ts';
import { readPositions } from '../reservations/queue/position.ts';
import { keepWaitersAlive } from '../reservations/queue/queue.ts';
import { readRuns } from '../reservations/runs.ts';
import type { Services } from '../runtime/services.ts';
import { answerWith, type RunAnswer, type RunServices } from './answer.ts';

const MAX_PENDING = 16_384;

interface Poll {
  readonly tokenHash: string;
  /** Without it, only the token is checked. */
  readonly runId?: string;
  readonly isLast?: boolean;
}

interface KeptAlive {
  readonly caller: Caller;
  /** How long the run may go on waiting. It is missing if the run needs a full check. */
  readonly remainingMs?: number;
  readonly position?: number;
  /** For the last check of a poll. */
  readonly answer?: RunAnswer;
}

export type KeepAlives = Batcher<Poll, Outcome<KeptAlive>>;

async function keepAlive(
  tx: Transaction,
  { settings }: Services,
  polls: readonly Poll[],
): Promise<Outcome<KeptAlive>[]> {
  const tokens = await readCallers(tx, settings, polls);
  const callers = polls.map(({ tokenHash }) => checkAccess(tokens.get(tokenHash), { scopes: ['reservations'] }));
  const allowed = callers.flatMap((caller, index) => {
    const { runId, isLast } = polls[index] ?? {};
    return runId && !isRefusal(caller) ? [{ runId, isLast, userId: caller.userId, admin: isAdmin(caller) }] : [];
  });
  const [waiters, positions] = await Promise.all([
    allowed.length > 0 ? keepWaitersAlive(tx, allowed) : [],
    readPositions(
      tx,
      allowed.filter(({ isLast }) => isLast).map(({ runId }) => runId),
    ),
  ]);
  const idle = indexBy(
    waiters.filter(({ due }) => !due),
    'runId',
  );
  return callers.map((caller, index) => {
    if (isRefusal(caller)) return caller;
    const own = idle.get(polls[index]?.runId ?? '');
    if (own?.userId !== caller.userId) return { caller };
    return {
      caller,
      remainingMs: own.remainingMs,
      position: polls[index]?.isLast ? positions.get(own.runId) : undefined,
    };
  });
}

export function keepAliveBatcher(services: Services, runServices: RunServices): KeepAlives {
  const { db } = services;
  return new Batcher({
    maxPending: MAX_PENDING,
    callerOf: ({ tokenHash }) => tokenHash,
    async run(polls) {
      const kept = await db.transaction((tx) => keepAlive(tx, services, polls), { indexPlans: true });
      const answered = kept.map((each, index) => (!isRefusal(each) && each.position ? polls[index]?.runId : undefined));
      // Records can be large, so they are read once no lock is held.
      const ids = answered.flatMap((runId) => runId ?? []);
      const runs = indexBy(ids.length > 0 ? await readRuns(db, ids) : [], 'run_id');
      return Promise.all(
        kept.map(async (each, index) => {
          const run = runs.get(answered[index] ?? '');
          return run && !isRefusal(each)
            ? { ...each, answer: await answerWith(db, runServices, run, each.position) }
            : each;
        }),
      );
    },
  });
}
