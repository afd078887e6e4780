/** A key signs in as a user of its own, who has that one licence. Such a user is in no list, and can come by nothing else. */
import { type Refusal, refuse } from '../basics/refusals.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { accessRevoked } from './revocation.ts';

export const NEEDS_ACCOUNT: Refusal = refuse('insufficient_scope', {
  detail: 'A key is good for its own licence alone.',
  fix: 'Sign in to an account.',
});

export async function createKeyUser(sql: Sql, name: string): Promise<string> {
  // A folded name has no capitals, so nobody can type or take this one.
  const { id } = await queryOne<{ id: string }>(
    sql,
    `insert into users (id, name, folded_name, role, is_key) select id, $1, 'KEY ' || id, 'customer', true
     from new_id('usr') id returning id`,
    [name],
  );
  return id;
}

export async function isKeyUser(sql: Sql, id: string | null): Promise<boolean> {
  return (await sql.query('select from users where id = $1 and is_key', [id])).length > 0;
}

/** Ends the key's sign-ins. It leaves a person alone. The key's licence, or its pool, must be locked. */
export async function deleteIfKeyUser(tx: Transaction, wakeups: Wakeups, id: string | null): Promise<void> {
  const deleted = await tx.query('delete from users where id = $1 and is_key returning id', [id]);
  if (!id || deleted.length === 0) return;
  tx.send('update authorizations set user_id = null where user_id = $1', [id]);
  accessRevoked(tx, wakeups, id);
}
