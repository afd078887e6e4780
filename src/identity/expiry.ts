import type { Database } from '../db/database.ts';

const PURGEABLE = { tokens: 'name is null', sign_ins: 'true', oauth_steps: 'true' };

/** It skips the rows that are locked. */
export const purgeStatement = (table: keyof typeof PURGEABLE): string => `
  delete from ${table} where id = any(array(
    select id from ${table} where ${PURGEABLE[table]} and expires_at <= (select leasehold_now())
    order by expires_at limit 20 for update skip locked))`;

/** Whatever adds a row also removes several that have expired, so a table stays as small as its use with no timer. */
export async function purgeExpired(db: Database, table: keyof typeof PURGEABLE): Promise<void> {
  await db.query(purgeStatement(table));
}
