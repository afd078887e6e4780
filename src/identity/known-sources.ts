/** The browsers and addresses from which a user has signed in. They let nobody in: they only spare the user others' limits. */
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { networkOf } from '../http/source.ts';
import type { Browser } from './sign-ins.ts';

/** For each user, of both kinds together. */
const MAX_KNOWN_SOURCES = 40;

/** Lock the user's row first. */
export function rememberSources(tx: Transaction, userId: string, { id, address }: Browser): void {
  tx.send(
    `insert into known_sources select $1, unnest($2::text[]), leasehold_now()
     on conflict (user_id, source) do update set used_at = excluded.used_at`,
    [userId, [id, networkOf(address)]],
  );
  tx.send(
    `delete from known_sources where user_id = $1 and source in (
       select source from known_sources where user_id = $1 order by used_at desc offset ${MAX_KNOWN_SOURCES})`,
    [userId],
  );
}

export async function readKnownSources(
  sql: Sql,
  foldedName: string,
  { id, address }: Browser,
): Promise<{ browser: boolean; address: boolean }> {
  const rows = await sql.query<{ source: string }>(
    'select source from known_sources where user_id = (select id from users where folded_name = $1 or folded_email = $1 order by folded_name = $1 desc limit 1)',
    [foldedName],
  );
  const sources = rows.map(({ source }) => source);
  return { browser: sources.includes(id), address: sources.includes(networkOf(address)) };
}

export async function isKnownBrowser(sql: Sql, userId: string, { id }: Browser): Promise<boolean> {
  return (await sql.query('select from known_sources where user_id = $1 and source = $2', [userId, id])).length > 0;
}

/** Each known browser has guesses of its own, which someone who once had the password must not keep. */
export function forgetOtherSources(tx: Transaction, userId: string, browser: Browser): void {
  tx.send('delete from known_sources where user_id = $1', [userId]);
  rememberSources(tx, userId, browser);
}
