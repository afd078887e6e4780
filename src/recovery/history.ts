/** Tells whether the database is still the one that was served, with all its history, and marks it if it is. */
import { join } from 'node:path';
import { prepared, queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { dataPaths } from '../settings/data-directory.ts';
import type { Settings } from '../settings/settings.ts';
import type { HistoryChange } from './incidents.ts';
import type { Position, Witness } from './witness.ts';

export interface History {
  /** Tells this database's witness from those of others that share a data directory. */
  readonly name: string;
  readonly restored: boolean;
  readonly otherCluster: boolean;
  readonly otherTimeline: boolean;
  readonly marks: number;
  /** A recovery sets the marks to its floor, far above those of every history before it. */
  readonly marksAtRecovery: number;
  readonly startedMs: number;
  readonly nextXid: number;
  /** The same at the latest checkpoint, which is no earlier than the server's start. Null until a promotion has had one. */
  readonly nextXidAtCheckpoint: number | null;
  readonly tokenBound: number;
}

/** Every write to `continuity` sets this. */
export const WRITTEN_NOW = 'written_by = pg_current_xact_id()::xid';
export const IS_RESTORED = 'written_by is distinct from continuity.xmin';
export const STARTED = 'epoch_ms(pg_postmaster_start_time()) as "startedMs"';
export const NOW_IN_MICROSECONDS = '(extract(epoch from clock_timestamp()) * 1000000)::bigint';

export const RESTORED =
  'The database was restored from a dump, and would hand out old fencing tokens again. Run: leasehold recover';

const READ_HISTORY = prepared(`
  select installation || '-' || encode(substr(sha256(textsend(current_database())), 1, 4), 'hex') as name,
    ${IS_RESTORED} as restored,
    system_id <> (select system_identifier::text from pg_control_system()) as "otherCluster",
    timeline <> current_timeline() as "otherTimeline", marks, token_bound as "tokenBound",
    (select coalesce(max(floor), 0) from recoveries) as "marksAtRecovery",
    pg_snapshot_xmax(pg_current_snapshot())::text::bigint as "nextXid", ${STARTED},
    (select (split_part(next_xid, ':', 1)::bigint << 32) + split_part(next_xid, ':', 2)::bigint
      from pg_control_checkpoint() where lpad(upper(to_hex(timeline_id)), 8, '0') = current_timeline())
      as "nextXidAtCheckpoint"
  from continuity`);

// While the clock is behind the bound, the bound still outruns the tokens: no name gets 10,000 a second.
const MARK = prepared(`
  update continuity set ${WRITTEN_NOW}, marks = marks + 1, marked_at = greatest(marked_at, at),
    watched_since = case when at > marked_at + interval '5 seconds' then at else watched_since end,
    token_bound = case when now >= token_bound then now else token_bound + 10000 end,
    (longest_ttl_seconds, longest_ttl_seen_at) = (
      select * from (values ($1::int, at), (longest_ttl_seconds, longest_ttl_seen_at)) ttls (seconds, seen_at)
      where seen_at > at - interval '1 day' order by seconds desc, seen_at desc limit 1)
  from clock_timestamp() at, cast(extract(epoch from at) * 1000000 as bigint) now
  returning marks, pg_current_xact_id()::text::bigint as xid, ${STARTED}, token_bound as "tokenBound"`);

export function readHistory(sql: Sql): Promise<History> {
  return queryOne(sql, READ_HISTORY);
}

/** The row is locked first, since a time that was read before waiting for a step's correction would undo it. */
export function mark(tx: Transaction, ttlSeconds: number): Promise<Position> {
  tx.send('select from continuity for update');
  return queryOne(tx, MARK, [ttlSeconds]);
}

export function witnessPath({ dataDir }: Settings, { name }: History): string {
  return join(dataPaths(dataDir).witnesses, `${name}.json`);
}

/** The marks show a loss of a second or more, and the transaction ids a shorter one. */
function isBehind(history: History, witness: Witness): boolean {
  if (witness.marks > history.marks || witness.tokenBound > history.tokenBound) return true;
  // Ids say nothing across a recovery, which may have been of another cluster.
  if (witness.marks < history.marksAtRecovery) return false;
  // A server that went back has used ids again since its start, which its checkpoint does not count yet.
  const hasRestarted = witness.startedMs !== history.startedMs;
  return witness.xid >= ((hasRestarted && history.nextXidAtCheckpoint) || history.nextXid);
}

/** `witness` must be from before `history` was read. A restored dump is none of these: it waits for its operator. */
export function findChange(
  history: History,
  witness: Witness | undefined,
  settings: Settings,
): HistoryChange | undefined {
  const lost = witness !== undefined && isBehind(history, witness);
  // Only pg_upgrade carries rows to another cluster under their old transaction ids.
  if (history.otherCluster) return witness && !witness.copied && !lost ? 'upgrade' : 'rollback';
  if (history.otherTimeline) return settings.losslessFailover && !lost ? 'lossless_failover' : 'failover';
  if (lost) return 'rollback';
  // The private cluster lies beside its witness, and so goes back in time with it.
  const isCopy = witness ? witness.copied : history.marks > history.marksAtRecovery;
  return isCopy && !settings.databaseUrl ? 'copy' : undefined;
}
