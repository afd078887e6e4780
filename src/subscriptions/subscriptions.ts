/** A subscription is a subscriber's present key and documents. A key is returned once and stored only as its hash. */

import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { newSecret } from '../basics/secrets.ts';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { queryOr, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Nullable, Time } from '../http/schemas.ts';
import { foldName } from '../identity/users.ts';
import { CLIENT_TYPES, type Documents, hashKey } from './feed.ts';
import { ensureSubscriber, lockSubscriber, type SubscriberName } from './subscribers.ts';

export const Subscription = Type.Object({
  subscription_id: Id,
  user_id: Nullable(Id),
  label: Nullable(Name),
  name: Name,
  clients: Type.Array(Type.Enum(CLIENT_TYPES), { description: 'The client types that have a document' }),
  created_at: Time,
});
export type Subscription = Static<typeof Subscription>;

export const IssuedKey = Type.Object({
  subscription_id: Id,
  key: Type.String({ description: 'Shown only here. The feeds are at `/sub/{client}/{key}`' }),
});
export type IssuedKey = Static<typeof IssuedKey>;

const FIELDS = `f.id as subscription_id, s.user_id, s.label, coalesce(u.name, s.label) as name,
  array(select jsonb_object_keys(f.documents)) as clients, f.created_at`;
const WITH_SUBSCRIBERS =
  'subscriptions f join subscribers s on s.id = f.subscriber_id left join users u on u.id = s.user_id';

function issueKey(tx: Transaction, subscriberId: number): string {
  const key = newSecret('lhs');
  tx.send('insert into subscription_keys (hash, subscriber_id) values ($1, $2)', [hashKey(key), subscriberId]);
  return key;
}

export async function createSubscription(
  tx: Transaction,
  { documents, ...name }: SubscriberName & { documents: Documents },
): Promise<Outcome<IssuedKey>> {
  const subscriberId = await ensureSubscriber(tx, name);
  if (isRefusal(subscriberId)) return subscriberId;
  const key = issueKey(tx, subscriberId);
  const [made] = await tx.query<{ id: string }>(
    `insert into subscriptions (subscriber_id, key_hash, documents) values ($1, $2, $3)
     on conflict (subscriber_id) do nothing returning id`,
    [subscriberId, hashKey(key), documents],
  );
  if (made) return { subscription_id: made.id, key };
  return refuse('subscription_exists', {
    detail: 'The user already has a subscription.',
    fix: 'Reset it for a new key.',
  });
}

export async function resetKey(tx: Transaction, id: string): Promise<Outcome<IssuedKey>> {
  const [found] = await tx.query<{ subscriber_id: number }>('select subscriber_id from subscriptions where id = $1', [
    id,
  ]);
  if (!found) return refuse('subscription_not_found');
  lockSubscriber(tx, found.subscriber_id);
  const key = issueKey(tx, found.subscriber_id);
  const changed = await tx.query('update subscriptions set key_hash = $2 where id = $1 returning id', [
    id,
    hashKey(key),
  ]);
  tx.revokesAccess = true;
  return changed.length > 0 ? { subscription_id: id, key } : refuse('subscription_not_found');
}

export async function replaceDocuments(sql: Sql, id: string, documents: Documents): Promise<Outcome<object>> {
  const changed = await sql.query('update subscriptions set documents = $2 where id = $1 returning id', [
    id,
    documents,
  ]);
  return changed.length > 0 ? {} : refuse('subscription_not_found');
}

/** The subscriber stays, with its key history, receipts and records. */
export async function deleteSubscription(tx: Transaction, id: string): Promise<Outcome<object>> {
  const deleted = await tx.query('delete from subscriptions where id = $1 returning id', [id]);
  tx.revokesAccess = true;
  return deleted.length > 0 ? {} : refuse('subscription_not_found');
}

export function findSubscription(sql: Sql, id: string): Promise<Outcome<Subscription & { documents: Documents }>> {
  return queryOr(
    sql,
    'subscription_not_found',
    `select ${FIELDS}, f.documents from ${WITH_SUBSCRIBERS} where f.id = $1`,
    [id],
  );
}

export function listSubscriptions(sql: Sql, filter: PageRequest & SubscriberName): Promise<Page<Subscription>> {
  const where = { 's.user_id = ?': filter.user_id, 's.folded_label = ?': filter.label && foldName(filter.label) };
  return readPage<Subscription>(
    sql,
    { select: `select ${FIELDS} from ${WITH_SUBSCRIBERS}`, where, orderBy: 'f.id' },
    filter,
  );
}
