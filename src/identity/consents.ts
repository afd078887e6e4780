/** A consent is what a user has allowed an application. Every sign-in to that application ends with it. */
import Type, { type Static } from 'typebox';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import { Id, Name, Time } from '../http/schemas.ts';

export const Consent = Type.Object({
  consent_id: Id,
  user_id: Id,
  application_id: Id,
  application_name: Name,
  scopes: Type.Array(Type.String()),
  created_at: Time,
});
export type Consent = Static<typeof Consent>;

/** Adds to what was allowed before, and returns the consent's id. */
export async function recordConsent(
  sql: Sql,
  userId: string,
  applicationId: string,
  scopes: readonly string[],
): Promise<string> {
  const { id } = await queryOne<{ id: string }>(
    sql,
    `insert into consents (user_id, application_id, scopes) values ($1, $2, $3)
     on conflict (user_id, application_id) do update
       set scopes = array(select distinct unnest(consents.scopes || excluded.scopes) order by 1)
     returning id`,
    [userId, applicationId, scopes.toSorted()],
  );
  return id;
}

export function listConsents(sql: Sql, filter: PageRequest & { user_id?: string }): Promise<Page<Consent>> {
  const select = `select c.id as consent_id, c.user_id, c.application_id, a.name as application_name, c.scopes, c.created_at
    from consents c join applications a on a.id = c.application_id`;
  const where = { 'c.user_id = ?': filter.user_id };
  return readPage<Consent>(sql, { select, where, orderBy: 'c.id' }, filter);
}
