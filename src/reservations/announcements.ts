/** The webhook events about keys. */
import { prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { announce } from '../webhooks/announce.ts';
import { SILENT_AFTER_MS } from './context/views.ts';
import type { Changes } from './rules/changes.ts';

export const SILENT_AFTER = `interval '${SILENT_AFTER_MS} ms'`;

// A check-in does not move `silence_due_at`, which is indexed. It is moved here, when it falls due.
const FIND_SILENT = prepared(`
  with looked as (
    update holdings h set silence_due_at = (
      select seen_at + ${SILENT_AFTER} from leases where key = h.key and seen_at + ${SILENT_AFTER} > (select leasehold_now()))
    where key = any(array(
      select key from holdings where silence_due_at <= (select leasehold_now())
      order by silence_due_at limit 5000 for update skip locked))
    returning key, silence_due_at)
  select origin as "runId", (select user_id from runs where id = origin) as user_id,
    array_agg(key::text order by key) as keys, max(seen_at) as silent_since
  from looked, lateral (select origin, seen_at from leases where key = looked.key limit 1) lease
  where silence_due_at is null group by origin`);

export function announceChanges(tx: Transaction, { entries, actor, facts }: Changes): void {
  const user_id = actor.userId;
  const keysOf = (wanted: string): string[] => entries.filter(({ op }) => op === wanted).map(({ subject }) => subject);
  const [granted, released] = [keysOf('acquire'), keysOf('release')];
  for (const run of new Set(released.map((key) => facts.held.get(key)?.run ?? actor.runId))) {
    const keys = released.filter((key) => (facts.held.get(key)?.run ?? actor.runId) === run);
    announce(tx, 'run.released', [run], { user_id, keys });
  }
  for (const { subject, reason, previousRun } of entries.filter(({ op }) => op === 'force_release')) {
    announce(tx, 'key.force_released', [subject], {
      reason,
      user_id,
      run_id: actor.runId,
      previous_run_id: previousRun,
    });
  }
  if (granted.length > 0) announce(tx, 'run.granted', [actor.runId], { user_id, keys: granted });
}

/** Each silence is announced once. */
export async function announceSilences(tx: Transaction): Promise<void> {
  const silent = await tx.query<{ runId: string; user_id: string; keys: string[]; silent_since: string }>(FIND_SILENT);
  for (const { runId, ...details } of silent) announce(tx, 'run.silent', [runId], details);
}
