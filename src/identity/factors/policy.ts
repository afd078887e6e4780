/** Whether staff must have a second factor. One who lacks it then can do nothing but add it. */
import Type, { type Static } from 'typebox';
import { lockInOrder } from '../../db/locks.ts';
import { queryColumn, queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { STAFF_ROLES } from '../roles.ts';
import { revokeOwnSignIns } from '../sign-ins.ts';

export const Policy = Type.Object({
  staff_need_second_factor: Type.Boolean({ description: 'Staff are admins and the role `support`' }),
  staff_without_second_factor: Type.Integer({ description: 'How many of them, among the enabled, have none' }),
});
export type Policy = Static<typeof Policy>;

// These conditions are on the user `u`.
const IS_STAFF = `u.role in ('${STAFF_ROLES.join("', '")}')`;
const HAS_NONE = 'not exists (select from second_factors where user_id = u.id)';
const IS_REQUIRED = 'exists (select from sign_in_policy where staff_need_second_factor)';
export const MUST_ADD_FACTOR: string = `(${IS_STAFF} and ${IS_REQUIRED} and ${HAS_NONE})`;

export function readPolicy(sql: Sql): Promise<Policy> {
  return queryOne(
    sql,
    `select ${IS_REQUIRED} as staff_need_second_factor, count(*) as staff_without_second_factor
     from users u where ${IS_STAFF} and ${HAS_NONE} and not disabled`,
  );
}

export async function isFactorRequiredOf(sql: Sql, userId: string): Promise<boolean> {
  return (await sql.query(`select from users u where id = $1 and ${IS_STAFF} and ${IS_REQUIRED}`, [userId])).length > 0;
}

/** A browser is checked on every request, but a command line's tokens are not. The users' rows must be locked. */
export async function signOutIfLacking(tx: Transaction, wakeups: Wakeups, userIds: readonly string[]): Promise<void> {
  const lacking = await queryColumn(tx, `select id from users u where id = any($1) and ${MUST_ADD_FACTOR}`, [userIds]);
  for (const userId of lacking) revokeOwnSignIns(tx, wakeups, userId);
}

export async function setPolicy(tx: Transaction, wakeups: Wakeups, required: boolean): Promise<Policy> {
  tx.send(
    'insert into sign_in_policy values (true, $1) on conflict (only_row) do update set staff_need_second_factor = $1',
    [required],
  );
  const staff = await queryColumn(tx, `select id from users u where ${IS_STAFF}`);
  lockInOrder(tx, 'users', 'id = any($1)', [staff]);
  await signOutIfLacking(tx, wakeups, staff);
  return readPolicy(tx);
}
