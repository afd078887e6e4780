import { queryColumn, type Sql } from '../db/sql.ts';

const OWNED = `
  select split_part(prefix, '/', 2) as name from registrations
  where owner_id = $1 and prefix ~ '^bed/[^/]+/$' order by prefix`;

export function readOwned(sql: Sql, userId: string): Promise<string[]> {
  return queryColumn(sql, OWNED, [userId]);
}

const HELD = `
  select distinct split_part(key, '/', 2) from holdings h where key like 'bed/%/%'
    and (select user_id from runs where id = (select origin from leases where key = h.key)) = $1`;

export function readHeldBy(sql: Sql, userId: string): Promise<string[]> {
  return queryColumn(sql, HELD, [userId]);
}
