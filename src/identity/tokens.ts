/** Tokens that an admin issues. */
import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome } from '../basics/refusals.ts';
import { hashSecret, newSecret } from '../basics/secrets.ts';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { queryOne, queryOr, type Sql } from '../db/sql.ts';
import { SCOPES } from '../http/caller.ts';
import { Id, Name, Nullable, Strict, Time } from '../http/schemas.ts';
import { findApplication } from './applications.ts';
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
});
export type Token = Static<typeof Token>;

const FIELDS = `id as token_id, name, user_id, application_id, string_to_array(scope, ' ') as scopes, expires_at, created_at`;
/** A sign-in's short-lived tokens have no name, and are managed through that sign-in. */
const SELECT_NAMED = `select ${FIELDS} from (select * from tokens where name is not null) named`;

export async function issueToken(
  sql: Sql,
  { user_id, scopes, application_id, name = 'unnamed', ttl_seconds }: Static<typeof NewToken>,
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
    `insert into tokens (hash, user_id, application_id, scope, name, expires_at)
     values ($1, $2, $3, $4, $5, leasehold_now() + make_interval(secs => $6)) returning ${FIELDS}`,
    [hashSecret(access_token), user_id, application_id, [...new Set(scopes)].join(' '), name, ttl_seconds],
  );
  return { ...token, access_token };
}

export function findToken(sql: Sql, id: string): Promise<Outcome<Token>> {
  return queryOr(sql, 'token_not_found', `${SELECT_NAMED} where id = $1`, [id]);
}

export function listTokens(sql: Sql, filter: PageRequest & { user_id?: string }): Promise<Page<Token>> {
  const where = { 'user_id = ?': filter.user_id };
  return readPage<Token>(sql, { select: SELECT_NAMED, where, orderBy: 'id' }, filter);
}
