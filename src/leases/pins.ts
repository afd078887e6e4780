/** Which unfinished jobs pin which keys. Jobs write pins and reservations read them, each with the keys' rows locked. */
import type { Sql } from '../db/sql.ts';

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
  const rows = await sql.query<Pin>(
    `select distinct on (key, generation) key, job_id as "jobId", holder, generation, sent
     from job_pins where key = any($1) order by key, generation, sent desc, job_id`,
    [keys],
  );
  const pins = new Map<string, Pin[]>();
  for (const pin of rows) pins.set(pin.key, [...(pins.get(pin.key) ?? []), pin]);
  return pins;
}
