/** A subscriber is a user or a bare label. It outlives its subscriptions, and a label never stands for a user. */

import { invalid, isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { findUser, foldName } from '../identity/users.ts';

/** Exactly one of the two must be given. */
export interface SubscriberName {
  readonly user_id?: string;
  readonly label?: string;
}

function userOrLabel({ user_id, label }: SubscriberName): Outcome<{ userId: string } | { label: string }> {
  if (user_id !== undefined && label === undefined) return { userId: user_id };
  if (label !== undefined && user_id === undefined) return { label };
  return invalid('Give either user_id or label.');
}

export function lockSubscriber(tx: Transaction, id: number | null): void {
  tx.send('select from subscribers where id = $1 for no key update', [id]);
}

/** Returns the id of a user's subscriber, new or old, or of a label that is new. The row is then locked. */
export async function ensureSubscriber(tx: Sql, name: SubscriberName): Promise<Outcome<number>> {
  const who = userOrLabel(name);
  if (isRefusal(who)) return who;
  if ('label' in who) {
    const [made] = await tx.query<{ id: number }>(
      'insert into subscribers (label, folded_label) values ($1, $2) on conflict do nothing returning id',
      [who.label, foldName(who.label)],
    );
    return made?.id ?? refuse('subscription_exists', { detail: `The label ${who.label} has been issued before.` });
  }
  const user = await findUser(tx, who.userId, { lock: true });
  if (isRefusal(user)) return user;
  const { id } = await queryOne<{ id: number }>(
    tx,
    'insert into subscribers (user_id) values ($1) on conflict (user_id) do update set label = null returning id',
    [who.userId],
  );
  return id;
}

/** Null for a user who has never subscribed. */
export async function findSubscriber(sql: Sql, name: SubscriberName): Promise<Outcome<number | null>> {
  const who = userOrLabel(name);
  if (isRefusal(who)) return who;
  if ('label' in who) {
    const [found] = await sql.query<{ id: number }>('select id from subscribers where folded_label = $1', [
      foldName(who.label),
    ]);
    return found?.id ?? refuse('subscription_not_found', { detail: `The label ${who.label} was never issued.` });
  }
  const [found] = await sql.query<{ id: number | null }>(
    'select s.id from users u left join subscribers s on s.user_id = u.id where u.id = $1',
    [who.userId],
  );
  return found ? found.id : refuse('user_not_found');
}
