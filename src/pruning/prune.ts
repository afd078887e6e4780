/**
 * Removes old data that no rule reads, when an operator asks.
 *
 * The promise: no lease, fencing token, log entry or job status changes, so every later decision is the same. Rows go a
 * few at a time, so it is safe beside running servers and may be cut off and run again.
 */
import type pg from 'pg';
import { recordCommand } from '../audit/record.ts';
import { BED_ACTIONS, type BedActionName, recordedName } from '../beds/actions/actions.ts';
import { withClient } from '../db/connections/client.ts';
import { requireNothingPending } from '../db/migrations/migrate.ts';
import { columns } from '../db/sql.ts';

const ROWS_AT_ONCE = 500;

const READ_ONLY_ACTIONS = (Object.keys(BED_ACTIONS) as BedActionName[])
  .filter((name) => BED_ACTIONS[name].readOnly)
  .map((name) => `'${recordedName(name)}'`);

/** `find` gives the `id` and `bytes` of what is older than $1, and `remove` takes an array for each of `identifiedBy`. */
const KINDS = [
  {
    name: "ended jobs' bodies",
    find: `
      select id, pg_column_size(payload) + coalesce(pg_column_size(result), 0) as bytes from jobs
      where ended_at < $1 and (payload <> 'null' or result <> 'null')`,
    identifiedBy: ['id'],
    remove: `
      update jobs set payload = 'null', result = null, note = concat_ws(' ', note, 'Its payload and result were pruned.')
      where id = any($1)`,
  },
  {
    name: 'read-only runs',
    // Any run may be what a user holds its lineage's keys by. A repeat of one that is gone has to run anew.
    find: `
      select id, pg_column_size(context) + pg_column_size(action) as bytes, key_hash
      from runs left join idempotency_keys on kind = 'run' and result = id
      where created_at < $1 and action ->> 'name' in (${READ_ONLY_ACTIONS})
        and not exists (select from holdings where lineage_id = runs.lineage_id)
        and not exists (select from waiters where lineage_id = runs.lineage_id)
        and not exists (select from jobs where run_id = runs.id)
        and not exists (select from runs later where later.predecessor = runs.id and json_array_length(later.effects) > 0)`,
    identifiedBy: ['id', 'key_hash'],
    remove: `
      with keys as (delete from idempotency_keys where key_hash = any($2) and kind = 'run' and result = any($1))
      delete from runs where id = any($1)`,
  },
  {
    name: 'expired tokens',
    find: `
      select id, pg_column_size(tokens.*) as bytes from tokens where expires_at < least($1, (select leasehold_now()))`,
    identifiedBy: ['id'],
    remove: 'delete from tokens where id = any($1)',
  },
] as const;

export interface Pruned {
  readonly name: string;
  readonly count: number;
  readonly bytes: number;
}

interface Found {
  readonly id: string;
  readonly bytes: number;
  readonly key_hash?: string | null;
}

async function pruneKind(
  client: pg.Client,
  kind: (typeof KINDS)[number],
  before: Date,
  apply: boolean,
): Promise<Pruned> {
  const pruned = { name: kind.name, count: 0, bytes: 0 };
  // A cursor that outlives its transaction reads the table once, and keeps no snapshot open meanwhile.
  await client.query(`declare found cursor with hold for ${kind.find}`, [before]);
  for (;;) {
    const { rows } = await client.query<Found>(`fetch ${ROWS_AT_ONCE} from found`);
    if (rows.length === 0) break;
    if (apply) await client.query(kind.remove, columns(rows, kind.identifiedBy));
    pruned.count += rows.length;
    for (const { bytes } of rows) pruned.bytes += bytes;
  }
  await client.query('close found');
  return pruned;
}

/** Without `apply` it only counts. */
export function prune(url: string, before: Date, apply: boolean): Promise<Pruned[]> {
  return withClient(url, async (client) => {
    await requireNothingPending(client);
    // Before the first removal, so that a run which is cut off is on record too.
    if (apply) await recordCommand(client, 'prune', { before });
    const report: Pruned[] = [];
    for (const kind of KINDS) report.push(await pruneKind(client, kind, before, apply));
    return report;
  });
}
