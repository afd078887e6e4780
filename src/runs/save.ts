/** Saves a run's changes, with what follows from them for beds. */
import type { Bed } from '../beds/inventory/bed.ts';
import { bedOf, bedsOf, prefixOf } from '../beds/inventory/bed-keys.ts';
import { latestVersion } from '../beds/inventory/versions.ts';
import { prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { beginCleaning } from '../reservations/keys/closures.ts';
import { CARE_DUE, LEASEHOLD_USER_ID } from '../reservations/own-user.ts';
import type { Changes } from '../reservations/rules/changes.ts';
import { saveChanges } from '../reservations/save.ts';
import { announce } from '../webhooks/announce.ts';
import type { RunServices } from './answer.ts';

const SET_RECLAIM = prepared('update holdings set reclaim_seconds = $2 where key = any($1)');

export async function saveRun(tx: Transaction, { wakeups, inventories }: RunServices, changes: Changes): Promise<void> {
  saveChanges(tx, wakeups, changes);
  const { actor } = changes;
  const entries = changes.entries.filter(({ subject }) => bedOf(subject) !== undefined);
  if (entries.length === 0) return;
  const inventory = await inventories.read(tx, await latestVersion(tx));
  const subjectsOf = (...ops: string[]): string[] =>
    entries.filter(({ op }) => ops.includes(op)).map(({ subject }) => subject);
  const bedsAmong = (keys: string[]): Bed[] => bedsOf(keys).flatMap((name) => inventory.beds.get(name) ?? []);

  // Leasehold's own release ends a clean-up or a check, which needs no clean-up after it.
  const left =
    actor.userId === LEASEHOLD_USER_ID ? subjectsOf('force_release') : subjectsOf('release', 'force_release');
  const dirty = bedsAmong(left).filter(({ cleanup }) => cleanup);
  beginCleaning(
    tx,
    dirty.map(({ name }) => prefixOf(name)),
  );
  if (dirty.length > 0) tx.afterCommit(() => wakeups.publish(CARE_DUE));

  const granted = actor.terms?.accept_reclaim ? subjectsOf('acquire') : [];
  for (const { name, reclaim_after_seconds } of bedsAmong(granted)) {
    if (reclaim_after_seconds)
      tx.send(SET_RECLAIM, [granted.filter((key) => bedOf(key) === name), reclaim_after_seconds]);
  }

  const by = { user_id: actor.userId, run_id: actor.runId };
  for (const { subject, reason } of entries.filter(({ op }) => op === 'quarantine')) {
    announce(tx, 'bed.quarantined', bedsOf([subject]), { ...by, reason });
  }
  announce(tx, 'bed.reopened', bedsOf(subjectsOf('unquarantine')), by);
}
