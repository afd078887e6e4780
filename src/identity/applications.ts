import Type, { type Static } from 'typebox';
import { isLoopback } from '../basics/loopback.ts';
import { invalid, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { prepared, queryOne, queryOr, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Nullable, Strict, Time } from '../http/schemas.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { BRAND_FIELDS, Logo, refuseBadLogo, SupportContact } from './brand.ts';
import { accessRevoked } from './revocation.ts';

const RedirectUris = Type.Array(Type.String({ maxLength: 2048 }), { maxItems: 20 });

export const NewApplication = Strict({
  name: Name,
  redirect_uris: RedirectUris,
  allow_signup: Type.Optional(
    Type.Boolean({ description: 'Whether its sign-in page lets visitors make customer accounts' }),
  ),
  allow_keys: Type.Optional(Type.Boolean({ description: 'Whether a code signs a program in, with no account' })),
  support_contact: Type.Optional(SupportContact),
});

export const ApplicationChanges = Strict({
  ...Type.Partial(NewApplication).properties,
  logo: Type.Optional(Logo),
  disabled: Type.Optional(Type.Boolean()),
});

export const Application = Type.Object({
  application_id: Id,
  client_id: Id,
  name: Name,
  redirect_uris: RedirectUris,
  allow_signup: Type.Boolean(),
  allow_keys: Type.Boolean(),
  support_contact: SupportContact,
  logo_path: Nullable(Type.String()),
  disabled: Type.Boolean(),
  created_at: Time,
});
export type Application = Static<typeof Application>;

const FIELDS = `id as application_id, client_id, ${BRAND_FIELDS}, redirect_uris, allow_signup, allow_keys, disabled, created_at`;

/** RFC 8252, section 7: a native program is reached by HTTPS, on loopback, or by a scheme named after its domain. */
function isSafeRedirect(uri: string): boolean {
  if (!URL.canParse(uri) || uri.includes('#')) return false;
  const url = new URL(uri);
  const { protocol } = url;
  if (protocol === 'http:') return isLoopback(url);
  return protocol === 'https:' ? !isLoopback(url) : protocol.includes('.');
}

function refuseUnsafeRedirect(uris: string[] = []): Refusal | undefined {
  const index = uris.findIndex((uri) => !isSafeRedirect(uri));
  if (index < 0) return undefined;
  return invalid(
    `redirect_uris.${index} must be https, http on loopback or a scheme such as com.example.app, with no fragment`,
  );
}

export async function createApplication(
  sql: Sql,
  fields: Static<typeof NewApplication>,
): Promise<Outcome<Application>> {
  return (
    refuseUnsafeRedirect(fields.redirect_uris) ??
    queryOne<Application>(
      sql,
      `insert into applications (name, redirect_uris, allow_signup, allow_keys, support_contact)
       values ($1, $2, $3, $4, $5) returning ${FIELDS}`,
      [
        fields.name,
        fields.redirect_uris,
        fields.allow_signup ?? false,
        fields.allow_keys ?? false,
        fields.support_contact,
      ],
    )
  );
}

export function findApplication(sql: Sql, id: string): Promise<Outcome<Application>> {
  return queryOr(sql, 'application_not_found', `select ${FIELDS} from applications where id = $1`, [id]);
}

const FIND_ENABLED_CLIENT = prepared(`select ${FIELDS} from applications where client_id = $1 and not disabled`);

export async function findEnabledClient(sql: Sql, clientId: string): Promise<Application | undefined> {
  // PostgreSQL takes no NUL, and an OAuth request reaches this unchecked.
  if (clientId.includes('\0')) return undefined;
  const [application] = await sql.query<Application>(FIND_ENABLED_CLIENT, [clientId]);
  return application;
}

export function listApplications(sql: Sql, filter: PageRequest & { name?: string }): Promise<Page<Application>> {
  const select = `select ${FIELDS} from applications`;
  return readPage<Application>(sql, { select, where: { 'name = ?': filter.name }, orderBy: 'id' }, filter);
}

export async function updateApplication(
  tx: Transaction,
  wakeups: Wakeups,
  id: string,
  changes: Static<typeof ApplicationChanges>,
): Promise<Outcome<Application>> {
  const { support_contact } = changes;
  const logo = typeof changes.logo === 'string' ? Buffer.from(changes.logo, 'base64') : changes.logo;
  const refusal = refuseUnsafeRedirect(changes.redirect_uris) ?? refuseBadLogo(logo);
  if (refusal) return refusal;
  if (logo !== undefined) tx.send('update applications set logo = $2 where id = $1', [id, logo]);
  if (support_contact !== undefined)
    tx.send('update applications set support_contact = $2 where id = $1', [id, support_contact]);
  const [application] = await tx.query<Application>(
    `update applications set name = coalesce($2, name), redirect_uris = coalesce($3, redirect_uris),
       allow_signup = coalesce($4, allow_signup), disabled = coalesce($5, disabled), allow_keys = coalesce($6, allow_keys)
     where id = $1 returning ${FIELDS}`,
    [id, changes.name, changes.redirect_uris, changes.allow_signup, changes.disabled, changes.allow_keys],
  );
  if (changes.disabled) accessRevoked(tx, wakeups, id);
  return application ?? refuse('application_not_found');
}
