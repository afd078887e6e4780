/** The OpenID Connect providers that an admin has declared. Only `findEnabledProvider` reads a client secret. */
import Type, { type Static } from 'typebox';
import { isLoopback } from '../../basics/loopback.ts';
import { invalid, type Outcome, refuse } from '../../basics/refusals.ts';
import { lockName } from '../../db/locks.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryOne, queryOr, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { Id, Name, Nullable, Strict, Time } from '../../http/schemas.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { accessRevoked } from '../revocation.ts';

const MAX_PROVIDERS = 20;

const Settings = Type.Object({
  label: Type.With(Name, { description: 'What the button calls the provider. The default is its name' }),
  client_id: Name,
  client_secret: Nullable(
    Type.String({
      minLength: 1,
      maxLength: 1024,
      description:
        'Never shown again. A public client has none. It is sent as `client_secret_post` or `client_secret_basic`, whichever the provider takes',
    }),
  ),
  role: Type.Enum(['customer', 'member'], { description: 'Of the users that it brings in. The default is `customer`' }),
  allow_signup: Type.Boolean({ description: 'Whether a person with no link gets a new account' }),
});
const { client_secret: _neverShown, ...shown } = Settings.properties;

const fixed = {
  name: Type.String({ pattern: '^[a-z0-9][a-z0-9-]*$', maxLength: 40, description: 'Part of the redirect URI' }),
  issuer: Type.String({
    maxLength: 512,
    description: 'HTTPS, or HTTP on loopback. It must serve discovery, and cannot be changed',
  }),
};

export const NewProvider = Strict({ ...fixed, ...Type.Partial(Settings).properties, client_id: shown.client_id });
export const ProviderChanges = Strict({
  ...Type.Partial(Settings).properties,
  disabled: Type.Optional(Type.Boolean()),
});

export const Provider = Type.Object({
  provider_id: Id,
  ...fixed,
  ...shown,
  redirect_uri: Type.String({ description: 'To register at the provider' }),
  has_secret: Type.Boolean(),
  disabled: Type.Boolean(),
  created_at: Time,
});
export type Provider = Static<typeof Provider>;
export type StoredProvider = Omit<Provider, 'redirect_uri'>;
export type ProviderWithSecret = StoredProvider & { readonly client_secret: string | null };

const FIELDS = `id as provider_id, name, label, issuer, client_id, client_secret is not null as has_secret, role,
  allow_signup, disabled, created_at`;

/** Each provider has its own, so that one cannot answer for another (RFC 9700, section 4.4.2.2). */
export const redirectUri = (publicUrl: string, name: string): string => `${publicUrl}/sign-in/${name}/callback`;

function isIssuer(text: string): boolean {
  // Given the address of a discovery document, openid-client would believe whatever issuer that names.
  if (!URL.canParse(text) || /[\s?#@]/.test(text)) return false;
  const url = new URL(text);
  if (url.pathname.includes('/.well-known/')) return false;
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url));
}

export async function createProvider(
  tx: Transaction,
  fields: Static<typeof NewProvider>,
): Promise<Outcome<StoredProvider>> {
  const { name, label = name, issuer, client_id, client_secret, role = 'customer', allow_signup = false } = fields;
  if (!isIssuer(issuer)) {
    return invalid(
      'issuer must be an https URL, or http on loopback, with no user, query, fragment or /.well-known/ part',
    );
  }
  lockName(tx, 'providers');
  const { count } = await queryOne<{ count: number }>(tx, 'select count(*) from providers');
  if (count >= MAX_PROVIDERS) return invalid(`The limit is ${MAX_PROVIDERS} providers.`);
  const [provider] = await tx.query<StoredProvider>(
    `insert into providers (name, label, issuer, client_id, client_secret, role, allow_signup)
     values ($1, $2, $3, $4, $5, $6, $7) on conflict (name) do nothing returning ${FIELDS}`,
    [name, label, issuer, client_id, client_secret, role, allow_signup],
  );
  return provider ?? refuse('name_taken', { detail: `A provider is already named ${name}.` });
}

/** With `lock`, the provider stays as it is until the transaction ends. */
export function findProvider(sql: Sql, id: string, { lock = false } = {}): Promise<Outcome<StoredProvider>> {
  const clause = lock ? 'for share' : '';
  return queryOr(sql, 'provider_not_found', `select ${FIELDS} from providers where id = $1 ${clause}`, [id]);
}

export async function findEnabledProvider(sql: Sql, name: string): Promise<ProviderWithSecret | undefined> {
  const [provider] = await sql.query<ProviderWithSecret>(
    `select ${FIELDS}, client_secret from providers where name = $1 and not disabled`,
    [name],
  );
  return provider;
}

export function enabledProviders(sql: Sql): Promise<StoredProvider[]> {
  return sql.query<StoredProvider>(`select ${FIELDS} from providers where not disabled order by id`);
}

export function listProviders(sql: Sql, filter: PageRequest & { name?: string }): Promise<Page<StoredProvider>> {
  const select = `select ${FIELDS} from providers`;
  const where = { 'name = ?': filter.name };
  return readPage<StoredProvider>(sql, { select, where, orderBy: 'id' }, filter);
}

export function updateProvider(
  sql: Sql,
  id: string,
  { label, client_id, client_secret, role, allow_signup, disabled }: Static<typeof ProviderChanges>,
): Promise<Outcome<StoredProvider>> {
  return queryOr(
    sql,
    'provider_not_found',
    `update providers set label = coalesce($2, label), client_id = coalesce($3, client_id), role = coalesce($4, role),
       allow_signup = coalesce($5, allow_signup), disabled = coalesce($6, disabled),
       client_secret = case when $7 then $8 else client_secret end
     where id = $1 returning ${FIELDS}`,
    [id, label, client_id, role, allow_signup, disabled, client_secret !== undefined, client_secret],
  );
}

/** Its links go too, and the sign-ins that came through them. The users stay. */
export async function deleteProvider(tx: Transaction, wakeups: Wakeups, id: string): Promise<Outcome<object>> {
  tx.revokesAccess = true;
  // The order in which a sign-in locks them: the provider, then the user.
  tx.send('select from providers where id = $1 for update', [id]);
  const users = await tx.query<{ id: string }>(
    `select id from users where id in (select user_id from provider_links where provider_id = $1)
     order by id for no key update`,
    [id],
  );
  for (const user of users) accessRevoked(tx, wakeups, user.id);
  const deleted = await tx.query('delete from providers where id = $1 returning id', [id]);
  return deleted.length > 0 ? {} : refuse('provider_not_found');
}
