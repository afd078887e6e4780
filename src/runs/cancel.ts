import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { lockLeases } from '../leases/rows.ts';
import { readContext } from '../reservations/context/context.ts';
import { viewerOf } from '../reservations/context/views.ts';
import { findSpaces } from '../reservations/keys/spaces.ts';
import { lapseWaiters, leaveQueue } from '../reservations/queue/queue.ts';
import { applyRequests } from '../reservations/rules/apply.ts';
import { effectsOf, findOwnRun, readRun, type StoredRun, updateRun } from '../reservations/runs.ts';
import { answerWith, type RunAnswer, type RunServices } from './answer.ts';
import { lockForRun } from './decide.ts';
import { saveRun } from './save.ts';

/** Takes a run out of the queue or, if it was granted first, releases what it still holds. */
export async function cancelRun(
  tx: Transaction,
  services: RunServices,
  caller: Caller,
  runId: string,
): Promise<Outcome<RunAnswer>> {
  const head = await findOwnRun(tx, caller, runId, { anyUser: isAdmin(caller) });
  if (isRefusal(head)) return head;
  const spaces = await findSpaces(tx, head.spaces);
  lockForRun(tx, head.spaces, head.lineageId);
  await lapseWaiters(tx, services.wakeups, runId);
  // With its waiter gone, nothing else can change the run.
  await leaveQueue(tx, services.wakeups, runId);
  const run = await readRun(tx, runId);
  const granted = run.leases.flatMap(({ op, key }) => (op === 'acquire' && key ? [key] : []));
  if (run.status !== 'waiting' && !(run.status === 'done' && granted.length > 0)) return answerWith(tx, services, run);

  const actor = { ...viewerOf(caller), runId, lineageId: run.lineage_id, spaces };
  const [leases, context] = await Promise.all([lockLeases(tx, granted), readContext(tx, actor, { keys: granted })]);
  const keys = context.leases.filter((lease) => lease.run === runId).map(({ key }) => key);
  const changes = applyRequests(context, leases, actor, [{ op: 'release', keys }]);
  if (isRefusal(changes)) return changes;
  await saveRun(tx, services, changes);
  const cancelled: StoredRun = {
    ...run,
    status: 'cancelled',
    detail: caller.userId === run.userId ? 'Its user cancelled it.' : 'An admin cancelled it.',
    leases: [...run.leases, ...effectsOf(changes.entries)],
  };
  updateRun(tx, cancelled);
  return answerWith(tx, services, cancelled);
}
