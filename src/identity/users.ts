import Type, { type Static } from 'typebox';
import { invalid, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { isUniqueViolation } from '../db/faults.ts';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { prepared, queryOr, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Nullable, Time } from '../http/schemas.ts';
import { foldAddress } from '../mail/address.ts';
import { endMailLinks } from '../mail/links.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { erasePersonalData } from './erasure.ts';
import { signOutIfLacking } from './factors/policy.ts';
import { accessRevoked } from './revocation.ts';
import { ADMIN_ID, ROLES, type Role } from './roles.ts';
import { revokeSignInsAndConsents } from './sign-ins.ts';

export const User = Type.Object({
  user_id: Id,
  name: Name,
  role: Type.Enum(ROLES),
  disabled: Type.Boolean(),
  email: Nullable(Type.String({ description: 'The address that the user has verified' })),
  has_second_factor: Type.Boolean(),
  created_at: Time,
});
export type User = Static<typeof User>;

export const USER_FIELDS = `id as user_id, name, role, disabled, email, created_at,
  exists (select from second_factors where user_id = users.id) as has_second_factor`;
const READ_USER = `select ${USER_FIELDS} from users where id = $1`;
const FIND_USER = prepared(READ_USER);

/** Names that differ only in letter case, Unicode form or invisible characters are one name. */
export function foldName(name: string): string {
  const visible = name.replace(/\p{Default_Ignorable_Code_Point}/gu, '');
  return visible.normalize('NFKC').toLowerCase().toUpperCase().toLowerCase();
}

const nameTaken = (name: string | undefined): Refusal =>
  refuse('name_taken', { detail: `A user is already named ${name}.` });

/** Commands take a name or an id. An admin who resets the password of "usr_admin" must not hand out the wrong account. */
function refuseMisleadingName(name: string | undefined): Refusal | undefined {
  if (name === undefined) return undefined;
  if (/^[\s\u2800]*$/.test(foldName(name))) return invalid('name must have a character that can be seen');
  if (!/^usr_(admin|[0-9a-f]{24})$/.test(foldName(name))) return undefined;
  return invalid('name must not have the form of a user id');
}

export async function createUser(
  sql: Sql,
  { name, role, passwordHash }: { name: string; role: Role; passwordHash?: string },
): Promise<Outcome<User>> {
  const misleading = refuseMisleadingName(name);
  if (misleading) return misleading;
  const [user] = await sql.query<User>(
    `insert into users (name, folded_name, role, password_hash) values ($1, $2, $3, $4)
     on conflict (folded_name) do nothing returning ${USER_FIELDS}`,
    [name, foldName(name), role, passwordHash],
  );
  return user ?? nameTaken(name);
}

/** With `lock`, the user cannot be deleted until the transaction ends, so rows may be made that refer to it. */
export function findUser(sql: Sql, id: string, { lock = false } = {}): Promise<Outcome<User>> {
  return queryOr(sql, 'user_not_found', lock ? `${READ_USER} for key share` : FIND_USER, [id]);
}

/** As `findUser` with its lock, for what a key's user may not have. */
export function lockPerson(sql: Sql, id: string): Promise<Outcome<User>> {
  return queryOr(sql, 'user_not_found', `select ${USER_FIELDS} from users where id = $1 and not is_key for key share`, [
    id,
  ]);
}

export async function hasPassword(sql: Sql, id: string): Promise<boolean> {
  return (await sql.query('select from users where id = $1 and password_hash is not null', [id])).length > 0;
}

export function listUsers(
  sql: Sql,
  filter: PageRequest & { role?: Role; name?: string; email?: string },
): Promise<Page<User>> {
  const where = {
    'folded_name = ?': filter.name && foldName(filter.name),
    'folded_email = ?': filter.email && foldAddress(filter.email),
    'role = ?': filter.role,
    'is_key = ?': false,
  };
  return readPage<User>(sql, { select: `select ${USER_FIELDS} from users`, where, orderBy: 'id' }, filter);
}

export interface UserChanges {
  readonly name?: string;
  readonly role?: Role;
  readonly disabled?: boolean;
  readonly passwordHash?: string;
}

export async function updateUser(
  tx: Transaction,
  wakeups: Wakeups,
  id: string,
  { name, role, disabled, passwordHash }: UserChanges,
): Promise<Outcome<User>> {
  if (id === ADMIN_ID && (disabled || (role ?? 'admin') !== 'admin')) return refuse('admin_protected');
  const misleading = refuseMisleadingName(name);
  if (misleading) return misleading;
  if (role) {
    // Support may hold a customer's link, which must not open the account in another role.
    tx.send('select from users where id = $1 for no key update', [id]);
    tx.send('delete from password_links where user_id = (select id from users where id = $1 and role <> $2)', [
      id,
      role,
    ]);
  }
  try {
    const [user] = await tx.query<User>(
      `update users set name = coalesce($2, name), folded_name = coalesce($3, folded_name), role = coalesce($4, role),
         disabled = coalesce($5, disabled), password_hash = coalesce($6, password_hash)
       where id = $1 and not is_key returning ${USER_FIELDS}`,
      [id, name, name && foldName(name), role, disabled, passwordHash],
    );
    if (!user) return refuse('user_not_found');
    if (passwordHash) {
      tx.send('delete from password_links where user_id = $1', [id]);
      endMailLinks(tx, id);
      revokeSignInsAndConsents(tx, wakeups, id);
    }
    if (role) await signOutIfLacking(tx, wakeups, [id]);
    accessRevoked(tx, wakeups, id);
    return user;
  } catch (error) {
    if (isUniqueViolation(error)) return nameTaken(name);
    throw error;
  }
}

/** The user's tokens go too. Leases, tombstones and authorizations stay, with no user and nothing personal. */
export async function deleteUser(tx: Transaction, wakeups: Wakeups, id: string): Promise<Outcome<object>> {
  if (id === ADMIN_ID) return refuse('admin_protected');
  accessRevoked(tx, wakeups, id);
  const people = await tx.query('select from users where id = $1 and not is_key for update', [id]);
  if (people.length === 0) return refuse('user_not_found');
  await erasePersonalData(tx, id);
  tx.send('delete from users where id = $1', [id]);
  return {};
}

/** Makes the built-in admin, and says whether this call was the one that did. */
export async function createAdmin(sql: Sql): Promise<boolean> {
  const made = await sql.query(
    `insert into users (id, name, folded_name, role) values ($1, 'admin', 'admin', 'admin')
     on conflict do nothing returning id`,
    [ADMIN_ID],
  );
  return made.length > 0;
}
