import { queryColumn, type Sql } from '../db/sql.ts';

const OWNED = `
  select split_part(prefix, '/', 2) as name from registrations
  where owner_id = $1 and prefix ~ '^bed/[^/]+/$' order by prefix`;

export function readOwned(sql: Sql, userId: string): Promise<string[]> {
  return queryColumn(sql, OWNED, [userId]);
}
