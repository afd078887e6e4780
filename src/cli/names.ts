import type { Api } from '../client/api.ts';
import type { Invocation } from './api-command.ts';

const IDS_BY_NAME = {
  user: async (api, name) => (await api.call('GET /admin/users', { query: { name } })).users.map((row) => row.user_id),
  application: async (api, name) =>
    (await api.call('GET /admin/applications', { query: { name } })).applications.map((row) => row.application_id),
  product: async (api, name) =>
    (await api.call('GET /admin/products', { query: { name } })).products.map((row) => row.product_id),
  pool: async (api, name) => (await api.call('GET /admin/pools', { query: { name } })).pools.map((row) => row.pool_id),
  provider: async (api, name) =>
    (await api.call('GET /admin/providers', { query: { name } })).providers.map((row) => row.provider_id),
} satisfies Record<string, (api: Api, name: string) => Promise<string[]>>;

type Kind = keyof typeof IDS_BY_NAME;

const ID_PATTERN = /^(usr_admin|[a-z]+_[0-9a-f]{24})$/;

/** Wherever a command takes one of these, its name serves as well as its id. */
export async function idOf(api: Api, kind: Kind, nameOrId: string): Promise<string>;
export async function idOf(api: Api, kind: Kind, nameOrId?: string): Promise<string | undefined>;
export async function idOf(api: Api, kind: Kind, nameOrId?: string): Promise<string | undefined> {
  if (nameOrId === undefined || ID_PATTERN.test(nameOrId)) return nameOrId;
  const ids = await IDS_BY_NAME[kind](api, nameOrId);
  if (ids.length === 0) throw new Error(`No ${kind} is named "${nameOrId}". See: leasehold ${kind} list`);
  if (ids.length > 1)
    throw new Error(`Several ${kind}s are named "${nameOrId}". Give one of these ids: ${ids.join(', ')}`);
  return ids[0];
}

/** The path's parameter for the record that a command's first argument names. */
export async function byName(kind: Kind, { api, argument }: Invocation): Promise<{ id: string }> {
  return { id: await idOf(api, kind, argument) };
}
