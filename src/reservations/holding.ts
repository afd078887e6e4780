/** What a run's user does after starting it: check in, or cancel. */
import { randomUUID } from 'node:crypto';
import { decide } from '../../machines/lease/machine.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { readClock } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { lockLeases, saveLeases } from '../leases/rows.ts';
import { answerWith, type Desk } from './answer.ts';
import { lockForRun } from './attempt.ts';
import { plan } from './planner/plan.ts';
import { lapseWaiters, leaveQueue } from './queue.ts';
import { readKeysOfLineage, readWorld } from './read-world.ts';
import { effectsOf, findOwnRun, type Run, readRun, type StoredRun, updateRun } from './runs.ts';
import { viewerOf } from './sight.ts';
import { findSpaces } from './spaces.ts';
import { storeDraft } from './store.ts';

/** It changes no holder, so it needs the rows' locks alone. */
export async function checkIn(tx: Transaction, caller: Caller, runId: string): Promise<Outcome<{ keys: string[] }>> {
  const run = await findOwnRun(tx, caller, runId);
  if (isRefusal(run)) return run;
  const [leases, now] = await Promise.all([lockLeases(tx, await readKeysOfLineage(tx, run.lineageId)), readClock(tx)]);
  const seen = [...leases.values()]
    .map((lease) => decide(lease, { type: 'key.checkIn', holder: run.lineageId, now }))
    .filter(({ accepted }) => accepted)
    .map(({ lease }) => lease);
  saveLeases(tx, seen);
  return { keys: seen.map(({ key }) => key) };
}

export async function cancelRun(tx: Transaction, desk: Desk, caller: Caller, runId: string): Promise<Outcome<Run>> {
  const head = await findOwnRun(tx, caller, runId, { anyUser: isAdmin(caller) });
  if (isRefusal(head)) return head;
  const spaces = await findSpaces(tx, head.spaces);
  lockForRun(tx, head.spaces, head.lineageId);
  await lapseWaiters(tx, desk.wakeups, runId);
  // With its waiter gone, nothing else can change the run.
  await leaveQueue(tx, desk.wakeups, runId);
  const run = await readRun(tx, runId);
  const granted = run.leases.flatMap(({ op, key }) => (op === 'acquire' && key ? [key] : []));
  if (run.status !== 'waiting' && !(run.status === 'done' && granted.length > 0)) return answerWith(tx, desk, run);

  const actor = { ...viewerOf(caller), runId, lineageId: run.lineage_id, leaseId: randomUUID() };
  const [leases, world] = await Promise.all([lockLeases(tx, granted), readWorld(tx, { spaces, keys: granted }, actor)]);
  const keys = granted.filter((key) => world.holdings.get(key)?.runId === runId);
  const draft = plan(world, leases, actor, [{ op: 'release', keys }]);
  if (isRefusal(draft)) return draft;
  storeDraft(tx, desk.wakeups, draft);
  const cancelled: StoredRun = {
    ...run,
    status: 'cancelled',
    detail: caller.userId === run.userId ? 'Its user cancelled it.' : 'An admin cancelled it.',
    leases: [...run.leases, ...effectsOf(draft.entries)],
  };
  updateRun(tx, cancelled);
  return answerWith(tx, desk, cancelled);
}
