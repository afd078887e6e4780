import { scryptSync } from 'node:crypto';
import { PASSWORD } from './form-browser.ts';

/** A stored hash names its own cost, and this one's is the least. The product's takes a seventh of a second to check. */
const QUICK_HASH = `scrypt$2$1$1$salt$${scryptSync(PASSWORD, 'salt', 32, { N: 2, r: 1, p: 1 }).toString('base64url')}`;

/** For a test that is not about passwords. Resolves to the user, with their `password`. */
export async function givePassword(database, user) {
  await database.sql('update users set password_hash = $2 where id = $1', [user.user_id, QUICK_HASH]);
  return { ...user, password: PASSWORD };
}
