import Type, { type Static } from 'typebox';
import { readPage } from '../../db/pages.ts';
import { listOperation } from '../../http/operation.ts';
import { Id } from '../../http/schemas.ts';
import { HELD, HELD_COLUMNS, HeldLock, LockQuery, NAME } from '../../locks/listing.ts';
import { lockKey } from '../../locks/rows.ts';

const UsersLock = Type.Object({ ...HeldLock.properties, user_id: Id, user_name: Type.String() });
const USER_ID = `split_part(key, '/', 1)`;
const SELECT = `
  select ${HELD_COLUMNS}, ${USER_ID} as user_id, (select name from users where id = ${USER_ID}) as user_name from ${HELD}`;

export const visibleLocks = listOperation({
  route: 'GET /console/locks',
  summary: "List the held locks: a member's own, and everyone's for an admin",
  scopes: ['locks'],
  query: LockQuery,
  rows: { locks: UsersLock },
  read(tx, query, { userId, scopes }) {
    const where = scopes.includes('admin')
      ? { [`starts_with(${NAME}, ?)`]: query.prefix }
      : { 'starts_with(key, ?)': lockKey(userId, query.prefix ?? '') };
    return readPage<Static<typeof UsersLock>>(tx, { select: SELECT, where, orderBy: 'key', ascending: true }, query);
  },
});
