/** A pool's keys, for CI and render farms. Each is a member that can only take seats. Changes need the pool's lock. */
import Type, { type Static } from 'typebox';
import { invalid, type Outcome, refuse } from '../../basics/refusals.ts';
import { hashSecret } from '../../basics/secrets.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name, Time } from '../../http/schemas.ts';
import { createKeyUser } from '../../identity/key-users.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { foldCode, newCode } from '../codes/format.ts';
import { removeMember } from '../pools/members.ts';

const MAX_KEYS = 100;

export const PoolKey = Type.Object({ key_id: Id, name: Name, created_at: Time });
type PoolKey = Static<typeof PoolKey>;

const applicationOf = (poolId: string): string =>
  `(select application_id from products where id = (select product_id from pools where id = ${poolId}))`;

const hashOf = (typed: string): string => hashSecret(foldCode(typed));

export async function createPoolKey(
  tx: Transaction,
  poolId: string,
  name: string,
): Promise<Outcome<PoolKey & { key: string }>> {
  const { allow_keys } = await queryOne<{ allow_keys: boolean }>(
    tx,
    `select allow_keys from applications where id = ${applicationOf('$1')}`,
    [poolId],
  );
  if (!allow_keys) return invalid('This application takes no keys. Ask its maker to allow them.');
  const keys = await tx.query('select from pool_keys where pool_id = $1', [poolId]);
  if (keys.length >= MAX_KEYS) return invalid(`A pool can have ${MAX_KEYS} keys. Revoke one first.`);
  const [key, userId] = [newCode(), await createKeyUser(tx, name)];
  tx.send('insert into pool_members (pool_id, user_id) values ($1, $2)', [poolId, userId]);
  const made = await queryOne<Omit<PoolKey, 'name'>>(
    tx,
    'insert into pool_keys (pool_id, user_id, hash) values ($1, $2, $3) returning id as key_id, created_at',
    [poolId, userId, hashOf(key)],
  );
  return { ...made, name, key };
}

export function listPoolKeys(sql: Sql, poolId: string, page: PageRequest): Promise<Page<PoolKey>> {
  const select = 'select id as key_id, (select name from users where id = k.user_id), created_at from pool_keys k';
  return readPage<PoolKey>(sql, { select, where: { 'pool_id = ?': poolId }, orderBy: 'id' }, page);
}

/** Its sign-ins end and its leases are revoked. Their windows stay open. */
export async function revokePoolKey(
  tx: Transaction,
  wakeups: Wakeups,
  poolId: string,
  id: string,
): Promise<Outcome<object>> {
  const [userId] = await queryColumn(tx, 'select user_id from pool_keys where pool_id = $1 and id = $2', [poolId, id]);
  if (!userId) return refuse('pool_key_not_found');
  await removeMember(tx, wakeups, poolId, userId);
  return {};
}

export async function findPoolKeyUser(
  tx: Transaction,
  applicationId: string,
  typed: string,
): Promise<string | undefined> {
  const [userId] = await queryColumn(
    tx,
    `select id from users where id = (
       select user_id from pool_keys
       where hash = $1 and ${applicationOf('pool_id')} = $2
     ) for key share`,
    [hashOf(typed), applicationId],
  );
  return userId;
}
