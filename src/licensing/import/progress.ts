/** An import is one transaction, so how far it has come is written on another connection. It is only for display. */
import type { Sql } from '../../db/sql.ts';

/** Told what share of a step is done, from 0 to 1. */
export type OnProgress = (share: number) => void;

const WRITE = `
  with expired as (delete from import_progress where at < (select leasehold_now()) - interval '1 hour' and id <> $1)
  insert into import_progress values ($1, $2) on conflict (id) do update set percent = $2, at = excluded.at`;

/** The import never waits for a write, and makes none while one is under way. */
export function progressWriter(db: Sql, id: string | undefined): (percent: number) => void {
  let writing = false;
  const done = (): void => {
    writing = false;
  };
  return (percent) => {
    if (id === undefined || writing) return;
    writing = true;
    db.query(WRITE, [id, Math.floor(percent)]).then(done, done);
  };
}

export async function readProgress(sql: Sql, id: string): Promise<{ percent: number }> {
  const [row] = await sql.query<{ percent: number }>('select percent from import_progress where id = $1', [id]);
  return row ?? { percent: 0 };
}
