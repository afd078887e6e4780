/** The limit on the scope `support`: it acts on customers' accounts alone. */
import { type Refusal, refuse } from '../basics/refusals.ts';
import type { Sql } from '../db/sql.ts';
import { type Caller, isAdmin } from '../http/caller.ts';

const NOT_A_CUSTOMER = refuse('insufficient_scope', {
  detail: 'This account is not a customer’s, so it needs an admin.',
});

/** What belongs to nobody, as a deleted user's licence does, is open to support. */
export async function refuseUnlessCustomer(
  sql: Sql,
  caller: Caller,
  userId: string | null | undefined,
): Promise<Refusal | undefined> {
  if (isAdmin(caller)) return undefined;
  const others = await sql.query("select from users where id = $1 and role <> 'customer'", [userId]);
  return others.length > 0 ? NOT_A_CUSTOMER : undefined;
}

/** The one role whose users a list may show, or undefined for every role. */
export const visibleRole = (caller: Caller): 'customer' | undefined => (isAdmin(caller) ? undefined : 'customer');
