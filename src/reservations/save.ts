/** Writes a run's changes: its rows, and in the same transaction its entries in the action log. */

import { columns, prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { saveLeases } from '../leases/rows.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { announceChanges, SILENT_AFTER } from './announcements.ts';
import { markOvertaken } from './queue/priority.ts';
import { wakeEveryoneUnder, wakeFirstInLine } from './queue/wake.ts';
import type { Changes, Entry } from './rules/changes.ts';
import { beginStops } from './stops.ts';

const HOLD = prepared(`
  insert into holdings (key, lineage_id, until, checks_in, silence_due_at)
  select key, holder, from_epoch_ms(until), $4, case when $4 then (select leasehold_now()) + ${SILENT_AFTER} end
  from unnest($1::id[], $2::id[], $3::float8[]) held (key, holder, until)
  on conflict (key) do update set until = excluded.until`);

const FREE = prepared('delete from holdings where key = any($1)');

const APPEND = prepared(`
  insert into action_log
    (at, user_id, run_id, lineage_id, op, subject, until, reason, previous_run, owner_id, previous_owner_id)
  select from_epoch_ms($1), $2, $3, $4, op, subject, from_epoch_ms(until), reason, previous_run, owner, previous_owner
  from unnest($5::text[], $6::id[], $7::float8[], $8::text[], $9::id[], $10::id[], $11::id[])
    entry (op, subject, until, reason, previous_run, owner, previous_owner)`);

const CLOSE = `
  insert into closures (prefix, kind, admits, reason, stop_jobs, still_running) values ($1, $2, 'owner', $3, $4, $5)
  on conflict (prefix, kind) do update set reason = excluded.reason, stop_jobs = excluded.stop_jobs,
    still_running = closures.still_running or excluded.still_running`;

// Only runs that hold the space's lock add entries under the prefix, so all later ones have higher ids.
const OWN = `
  insert into registrations (prefix, owner_id, after_entry) select $1, $2, coalesce(max(id), 0) from action_log
  on conflict (prefix) do update set owner_id = excluded.owner_id, after_entry = excluded.after_entry,
    since = excluded.since
  where registrations.owner_id <> excluded.owner_id`;

function savePrefix(tx: Transaction, entry: Entry): void {
  const { op, subject, ownerId, reason, stopJobs = false, stillRunning = false } = entry;
  const kind = op === 'close' || op === 'reopen' ? 'maintenance' : 'quarantine';
  if (op === 'close' || op === 'quarantine') tx.send(CLOSE, [subject, kind, reason, stopJobs, stillRunning]);
  else if (op === 'reopen' || op === 'unquarantine') {
    tx.send('delete from closures where prefix = $1 and kind = $2', [subject, kind]);
  } else if (ownerId) tx.send(OWN, [subject, ownerId]);
  else tx.send('delete from registrations where prefix = $1', [subject]);
}

export function saveChanges(tx: Transaction, wakeups: Wakeups, changes: Changes): void {
  const { entries, actor, leases, facts } = changes;
  if (entries.length === 0) return;
  const subjects = new Set(entries.map(({ subject }) => subject));
  const changed = [...leases.values()].filter(({ key }) => subjects.has(key));
  const held = changed.filter(({ released }) => !released);
  const freed = changed.filter(({ released }) => released).map(({ key }) => key);
  const granted = entries.filter(({ op }) => op === 'acquire').map(({ subject }) => subject);
  const onPrefixes = entries.filter(({ subject }) => subject.endsWith('/'));

  saveLeases(tx, changed);
  // A lease that has expired may still have its row.
  if (freed.length + granted.length > 0) tx.send(FREE, [[...freed, ...granted]]);
  if (held.length > 0)
    tx.send(HOLD, [...columns(held, ['key', 'holder', 'expiresAt']), actor.terms?.checks_in ?? true]);
  markOvertaken(tx, wakeups, actor, granted);
  beginStops(tx, wakeups, changes, freed);
  for (const entry of onPrefixes) savePrefix(tx, entry);
  tx.send(APPEND, [
    facts.now,
    actor.userId,
    actor.runId,
    actor.lineageId,
    ...columns(entries, ['op', 'subject', 'until', 'reason', 'previousRun', 'ownerId', 'previousOwnerId']),
  ]);
  announceChanges(tx, changes);
  wakeFirstInLine(tx, wakeups, freed);
  for (const { subject } of onPrefixes) wakeEveryoneUnder(tx, wakeups, subject);
}
