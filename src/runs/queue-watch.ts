/**
 * Finds the waiters that are due a check, with one statement however many are idle. It wakes those that poll here, in
 * case their wake-up was lost, and itself checks those that are detached.
 */
import { queryOne } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller, Scope } from '../http/caller.ts';
import { ROLE_SCOPES, type Role } from '../identity/roles.ts';
import { DETACHED_DUE, readDueWaiters } from '../reservations/queue/wake.ts';
import { repeat } from '../runtime/repeat.ts';
import type { Services } from '../runtime/services.ts';
import type { RunServices } from './answer.ts';
import { cancelRun } from './cancel.ts';
import { LEASEHOLD } from './care/own-runs.ts';
import { checkWaiter } from './check-waiter.ts';

const SHORTEST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 20_000;
/** The search costs more the more keys are waited for, so the pause is this many times as long as it took. */
const PAUSE_FACTOR = 50;
const INDEX_PLANS = { indexPlans: true };

const READ_USER = `
  select user_id as "userId", (select role from users where id = user_id and not disabled) as role,
    coalesce((select admin from waiters where run_id = $1), false) as admin
  from runs where id = $1`;

/** The token that joined the queue may have expired since, so the waiter has what its user's role allows now. */
async function checkDetached(
  tx: Transaction,
  services: RunServices,
  runId: string,
  stopping: AbortSignal,
): Promise<unknown> {
  const { userId, role, admin } = await queryOne<{ userId: string; role: Role | null; admin: boolean }>(tx, READ_USER, [
    runId,
  ]);
  const asked: Scope[] = admin ? ['reservations', 'admin'] : ['reservations'];
  const scopes = asked.filter((scope) => role && ROLE_SCOPES[role].includes(scope));
  const caller: Caller = { userId, tokenId: null, applicationId: null, scopes };
  if (scopes.length > 0) return checkWaiter(tx, services, caller, runId, stopping);
  return cancelRun(tx, services, LEASEHOLD, runId);
}

export function watchQueue(services: Services, runServices: RunServices): () => Promise<void> {
  const { db, wakeups, stopping } = services;
  let pauseMs = SHORTEST_PAUSE_MS;
  return repeat(services, {
    name: 'The search for waiters that are due',
    topics: [DETACHED_DUE],
    pauseMs: () => pauseMs,
    async work() {
      const startedAt = performance.now();
      const due = await db.transaction(readDueWaiters, INDEX_PLANS);
      pauseMs = Math.min(Math.max(SHORTEST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - startedAt)), LONGEST_PAUSE_MS);
      for (const { run_id } of due.filter(({ detached }) => !detached)) wakeups.wake(run_id);
      for (const { run_id } of due.filter(({ detached }) => detached)) {
        if (!stopping.aborted)
          await db.transaction((tx) => checkDetached(tx, runServices, run_id, stopping), INDEX_PLANS);
      }
    },
  });
}
