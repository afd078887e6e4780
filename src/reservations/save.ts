/** Writes a run's changes: its rows, and in the same transaction its entries in the action log. */
import { columns, prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { saveLeases } from '../leases/rows.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { announce } from '../webhooks/announce.ts';
import { wakeEveryoneUnder, wakeFirstInLine } from './queue/queue.ts';
import type { Changes, Entry } from './rules/changes.ts';

const HOLD = prepared(`
  insert into holdings select key, holder, from_epoch_ms(until)
  from unnest($1::id[], $2::id[], $3::float8[]) held (key, holder, until)
  on conflict (key) do update set lineage_id = excluded.lineage_id, until = excluded.until`);

const FREE = prepared('delete from holdings where key = any($1)');

const APPEND = prepared(`
  insert into action_log
    (at, user_id, run_id, lineage_id, op, subject, until, reason, previous_run, owner_id, previous_owner_id)
  select from_epoch_ms($1), $2, $3, $4, op, subject, from_epoch_ms(until), reason, previous_run, owner, previous_owner
  from unnest($5::text[], $6::id[], $7::float8[], $8::text[], $9::id[], $10::id[], $11::id[])
    entry (op, subject, until, reason, previous_run, owner, previous_owner)`);

function savePrefix(tx: Transaction, { op, subject, ownerId, reason, stopJobs = false }: Entry): void {
  if (op === 'close' || op === 'reopen') {
    tx.send("delete from closures where prefix = $1 and admits = 'owner'", [subject]);
    if (op === 'close') tx.send("insert into closures values ($1, 'owner', $2, $3)", [subject, reason, stopJobs]);
  } else {
    tx.send('delete from registrations where prefix = $1', [subject]);
    if (ownerId) tx.send('insert into registrations values ($1, $2)', [subject, ownerId]);
  }
}

export function saveChanges(tx: Transaction, wakeups: Wakeups, { entries, actor, leases, facts }: Changes): void {
  if (entries.length === 0) return;
  const subjects = new Set(entries.map(({ subject }) => subject));
  const changed = [...leases.values()].filter(({ key }) => subjects.has(key));
  const held = changed.filter(({ released }) => !released);
  const freed = changed.filter(({ released }) => released).map(({ key }) => key);
  const onPrefixes = entries.filter(({ subject }) => subject.endsWith('/'));

  saveLeases(tx, changed);
  if (held.length > 0) tx.send(HOLD, columns(held, ['key', 'holder', 'expiresAt']));
  if (freed.length > 0) tx.send(FREE, [freed]);
  for (const entry of onPrefixes) savePrefix(tx, entry);
  tx.send(APPEND, [
    facts.now,
    actor.userId,
    actor.runId,
    actor.lineageId,
    ...columns(entries, ['op', 'subject', 'until', 'reason', 'previousRun', 'ownerId', 'previousOwnerId']),
  ]);
  for (const { subject, reason, previousRun } of entries.filter(({ op }) => op === 'force_release')) {
    const details = { reason, user_id: actor.userId, run_id: actor.runId, previous_run_id: previousRun };
    announce(tx, 'key.force_released', [subject], details);
  }
  wakeFirstInLine(tx, wakeups, freed);
  for (const { subject } of onPrefixes) wakeEveryoneUnder(tx, wakeups, subject);
}
