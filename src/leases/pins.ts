/**
 * Which unfinished jobs pin which keys. Jobs write pins and reservations read them.
 *
 * A pin is added, marked as sent and read only with its key's row locked. Removing one, or marking it unsent,
 * needs no lock: a reader that misses the change only waits longer.
 */
import { columns, prepared, queryColumn, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';

export interface Pin {
  readonly key: string;
  readonly jobId: string;
  /** The lineage that submitted the job. */
  readonly holder: string;
  /** The generation that the job was submitted under. */
  readonly generation: number;
  /** Whether the job may have reached its executor. Only then does it keep the key from another lineage. */
  readonly sent: boolean;
}

/** For each key, one pin for each lineage and generation: a job that was sent if there is one, else the oldest. */
export async function readPins(sql: Sql, keys: readonly string[]): Promise<Map<string, Pin[]>> {
  if (keys.length === 0) return new Map();
  const rows = await sql.query<Pin>(
    `select distinct on (key, generation) key, job_id as "jobId", holder, generation, sent
     from job_pins where key = any($1) order by key, generation, sent desc, job_id`,
    [keys],
  );
  const pins = new Map<string, Pin[]>();
  for (const pin of rows) pins.set(pin.key, [...(pins.get(pin.key) ?? []), pin]);
  return pins;
}

const ADD = prepared(`
  insert into job_pins (key, job_id, holder, generation)
  select * from unnest($1::text[], $2::text[], $3::text[], $4::bigint[])`);
const MARK = prepared(`
  with marked as (update job_pins set sent = $2 where job_id = any($1) returning key) select distinct key from marked`);
const REMOVE = prepared(`
  with removed as (delete from job_pins where job_id = any($1) returning key) select distinct key from removed`);

export function addPins(tx: Transaction, pins: readonly Omit<Pin, 'sent'>[]): void {
  if (pins.length > 0) tx.send(ADD, columns(pins, ['key', 'jobId', 'holder', 'generation']));
}

/** Returns the keys that the jobs pin. */
export async function markPins(tx: Transaction, jobIds: readonly string[], sent: boolean): Promise<string[]> {
  return jobIds.length === 0 ? [] : queryColumn(tx, MARK, [jobIds, sent]);
}

/** Returns the keys that the jobs pinned. */
export async function removePins(tx: Transaction, jobIds: readonly string[]): Promise<string[]> {
  return jobIds.length === 0 ? [] : queryColumn(tx, REMOVE, [jobIds]);
}
