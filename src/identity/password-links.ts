import { invalid, isRefusal, type Outcome, type Refusal } from '../basics/refusals.ts';
import { hashSecret, newSecret } from '../basics/secrets.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { endMailLinks, findMailOfLink } from '../mail/links.ts';
import { lockPerson } from './users.ts';

const PASSWORD_LINK_DAYS = 3;

export const EXPIRED_LINK: Refusal = invalid('This link has been used or has expired.');

/** For staff to pass on. A user has one such link at a time, so a new one ends the last. */
export async function createPasswordLink(
  sql: Sql,
  publicUrl: string,
  userId: string,
): Promise<Outcome<{ url: string; expires_at: string }>> {
  const user = await lockPerson(sql, userId);
  if (isRefusal(user)) return user;
  const secret = newSecret('lhp');
  const { expires_at } = await queryOne<{ expires_at: string }>(
    sql,
    `insert into password_links values ($1, $2, leasehold_now() + make_interval(days => $3))
     on conflict (user_id) do update set hash = excluded.hash, expires_at = excluded.expires_at
     returning expires_at`,
    [userId, hashSecret(secret), PASSWORD_LINK_DAYS],
  );
  return { url: `${publicUrl}/password?link=${secret}`, expires_at };
}

/** Looking does not use the link up, since mail scanners open links too. Setting a password does. */
export async function findUserOfLink(sql: Sql, secret: string): Promise<{ id: string; name: string } | undefined> {
  const mail = await findMailOfLink(sql, 'reset_password', secret);
  const [user] = await sql.query<{ id: string; name: string }>(
    `select id, name from users where not disabled
       and id = coalesce($2, (select user_id from password_links where hash = $1 and expires_at > leasehold_now()))`,
    [hashSecret(secret), mail?.userId],
  );
  return user;
}

export function endPasswordLinks(tx: Transaction, userId: string): void {
  tx.send('delete from password_links where user_id = $1', [userId]);
  endMailLinks(tx, userId);
}
