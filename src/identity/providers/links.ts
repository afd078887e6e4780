/**
 * A link says which user a person at a provider is. Nothing but the issuer and the subject finds one (OpenID Connect
 * Core, section 5.7): a name or an address can be chosen, changed or handed on.
 */

import Type, { type Static } from 'typebox';
import { recordOwnChange } from '../../audit/record.ts';
import { invalid, type Outcome } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryOne, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name, Time } from '../../http/schemas.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { lockVisitor, type Visitor } from '../browsers.ts';
import { revokeRow } from '../revocation.ts';
import type { Person } from './person.ts';

export const Link = Type.Object({
  link_id: Id,
  user_id: Id,
  user_name: Name,
  provider_id: Id,
  provider_label: Name,
  issuer: Type.String(),
  subject: Type.String(),
  known_as: Type.String({ description: 'What the provider called the person when the link was made' }),
  created_at: Time,
});
export type Link = Static<typeof Link>;

const SELECT = `
  select l.id as link_id, l.user_id, u.name as user_name, l.provider_id, p.label as provider_label, l.issuer, l.subject,
    l.known_as, l.created_at
  from provider_links l join users u on u.id = l.user_id join providers p on p.id = l.provider_id`;

export async function findLink(sql: Sql, providerId: string, { issuer, subject }: Person): Promise<Link | undefined> {
  const [link] = await sql.query<Link>(`${SELECT} where l.provider_id = $1 and l.issuer = $2 and l.subject = $3`, [
    providerId,
    issuer,
    subject,
  ]);
  return link;
}

export async function createLink(sql: Sql, providerId: string, person: Person, userId: string): Promise<string> {
  const { id } = await queryOne<{ id: string }>(
    sql,
    'insert into provider_links (provider_id, issuer, subject, known_as, user_id) values ($1, $2, $3, $4, $5) returning id',
    [providerId, person.issuer, person.subject, person.name, userId],
  );
  return id;
}

export function listLinks(
  sql: Sql,
  filter: PageRequest & { user_id?: string; provider_id?: string },
): Promise<Page<Link>> {
  const where = { 'l.user_id = ?': filter.user_id };
  const within = { 'l.provider_id': filter.provider_id };
  return readPage<Link>(sql, { select: SELECT, where, within, orderBy: 'l.id' }, filter);
}

/** The sign-ins that came through it end too. With `ownerId`, another user's link is not found. */
export function removeLink(tx: Transaction, wakeups: Wakeups, id: string, ownerId?: string): Promise<Outcome<object>> {
  // Whatever makes a sign-in locks its user, so none is made from a link that is being removed.
  tx.send('select from users where id = (select user_id from provider_links where id = $1) for no key update', [id]);
  return revokeRow(tx, wakeups, 'provider_links', id, ownerId);
}

/** Users may not lock themselves out. */
export async function removeOwnLink(
  tx: Transaction,
  wakeups: Wakeups,
  id: string,
  visitor: Visitor,
): Promise<Outcome<object>> {
  if (!(await lockVisitor(tx, visitor))) return invalid('You have been signed out.');
  const { userId } = visitor;
  const removed = await removeLink(tx, wakeups, id, userId);
  recordOwnChange(tx, userId, 'Remove a linked account of their own');
  const signInMethods = await tx.query(
    `select from users where id = $1 and password_hash is not null
     union all
     select from provider_links l join providers p on p.id = l.provider_id where l.user_id = $1 and not p.disabled`,
    [userId],
  );
  if (signInMethods.length > 0) return removed;
  return invalid('That is your only way to sign in. Ask an administrator for a password first.');
}
