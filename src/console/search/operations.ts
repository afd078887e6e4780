import Type from 'typebox';
import { operation } from '../../http/operation.ts';
import { Id, Strict } from '../../http/schemas.ts';
import { visibleRole } from '../../identity/support.ts';
import { foldName, USER_FIELDS, User } from '../../identity/users.ts';
import { PAGE_SIZE } from '../shell/page.ts';

export const usersByStart = operation({
  route: 'GET /console/users',
  summary: 'List the first users whose names start so, or whose address it is',
  scopes: ['admin'],
  orScope: 'support',
  query: Strict({ start: Id }),
  answer: Type.Array(User),
  run: (tx, caller, { query }) =>
    tx.query<User>(
      `select ${USER_FIELDS} from users
       where id = any(array(
         (select id from users where folded_name >= $1 and folded_name < $2 and role = coalesce($3, role)
          order by folded_name limit ${PAGE_SIZE})
         union select id from users where folded_email = $1 and role = coalesce($3, role)))
       order by folded_name limit ${PAGE_SIZE}`,
      [foldName(query.start), `${foldName(query.start)}\u{10FFFF}`, visibleRole(caller)],
    ),
});
