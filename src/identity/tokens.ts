/** Tokens that an admin issues. */

import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome } from '../basics/refusals.ts';
import { hashSecret, newSecret } from '../basics/secrets.ts';
import { type Page, readPage } from '../db/pages.ts';
import { queryColumn, queryOne, queryOr, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { SCOPES } from '../http/caller.ts';
import { Id, Name, Nullable, Paged, Strict, Time } from '../http/schemas.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { findApplication } from './applications.ts';
import { accessRevoked } from './revocation.ts';
import { LICENSE_SCOPES, ROLE_SCOPES } from './roles.ts';
import { lockPerson } from './users.ts';

const Scopes = Type.Array(Type.Enum(SCOPES), { minItems: 1, maxItems: SCOPES.length });
const TEN_YEARS_IN_SECONDS = 3650 * 86_400;

export const NewToken = Strict({
  user_id: Id,
  scopes: Scopes,
  application_id: Type.Optional(Id),
  name: Type.Optional(Name),
  ttl_seconds: Type.Optional(Type.Integer({ minimum: 1, maximum: TEN_YEARS_IN_SECONDS })),
});

export const Token = Type.Object({
  token_id: Id,
  name: Name,
  user_id: Id,
  application_id: Nullable(Id),
  scopes: Scopes,
  expires_at: Nullable(Time),
  created_at: Time,
  created_by: Type.Optional(
    Nullable(Type.String({ ...Id, description: 'Null for one that release 0.1.0 or a first start made' })),
  ),
  created_by_name: Type.Optional(Nullable(Name)),
});
export type Token = Static<typeof Token>;

export const TokenFilter = Paged({
  user_id: Id,
  made_for_others_by: Type.String({ ...Id, description: 'Those that this user made for others, and that still work' }),
});

const madeForOthersBy = (maker: string): string =>
  `created_by = ${maker} and user_id <> created_by and (expires_at > (select leasehold_now())) is not false`;

const FIELDS = `id as token_id, name, user_id, application_id, string_to_array(scope, ' ') as scopes, expires_at, created_at,
  created_by, (select name from users where id = created_by) as created_by_name`;
/** A sign-in's short-lived tokens have no name, and are managed through that sign-in. */
const SELECT_NAMED = `select ${FIELDS} from (select * from tokens where name is not null) named`;

export async function issueToken(
  sql: Sql,
  { user_id, scopes, application_id, name = 'unnamed', ttl_seconds }: Static<typeof NewToken>,
  makerId?: string,
): Promise<Outcome<Token & { access_token: string }>> {
  const user = await lockPerson(sql, user_id);
  if (isRefusal(user)) return user;
  const beyondRole = scopes.find((scope) => !ROLE_SCOPES[user.role].includes(scope));
  if (beyondRole) return invalid(`scopes has ${beyondRole}, which a ${user.role} may not hold`);
  if (application_id !== undefined) {
    const application = await findApplication(sql, application_id);
    if (isRefusal(application)) return application;
  } else if (scopes.some((scope) => LICENSE_SCOPES.includes(scope))) {
    return invalid('application_id is required for license: scopes');
  }

  const access_token = newSecret('lh');
  const token = await queryOne<Token>(
    sql,
    `insert into tokens (hash, user_id, application_id, scope, name, expires_at, created_by)
     values ($1, $2, $3, $4, $5, leasehold_now() + make_interval(secs => $6), $7) returning ${FIELDS}`,
    [hashSecret(access_token), user_id, application_id, [...new Set(scopes)].join(' '), name, ttl_seconds, makerId],
  );
  return { ...token, access_token };
}

export function findToken(sql: Sql, id: string): Promise<Outcome<Token>> {
  return queryOr(sql, 'token_not_found', `${SELECT_NAMED} where id = $1`, [id]);
}

export function listTokens(sql: Sql, filter: Static<typeof TokenFilter>): Promise<Page<Token>> {
  const where = { 'user_id = ?': filter.user_id, [madeForOthersBy('?')]: filter.made_for_others_by };
  return readPage<Token>(sql, { select: SELECT_NAMED, where, orderBy: 'id' }, filter);
}

/** Whoever made a token has seen it, so it outlives their own access unless it is revoked too. */
export async function revokeMadeForOthers(
  tx: Transaction,
  wakeups: Wakeups,
  makerId: string,
): Promise<{ revoked: number }> {
  // Even finding none waits: a retry finds none when the first call was cut off.
  tx.revokesAccess = true;
  const made = madeForOthersBy('$1');
  tx.send(`select from users where id in (select user_id from tokens where ${made}) order by id for key share`, [
    makerId,
  ]);
  const userIds = await queryColumn(tx, `delete from tokens where ${made} returning user_id`, [makerId]);
  for (const userId of new Set(userIds)) accessRevoked(tx, wakeups, userId);
  return { revoked: userIds.length };
}
