import type { Api } from '../client/api.ts';

type Kind = 'user' | 'application' | 'product' | 'pool' | 'provider';

const ID_PATTERN = /^(usr_admin|[a-z]+_[0-9a-f]{24})$/;

/** Wherever a command takes one of these, its name serves as well as its id. */
export async function idOf(api: Api, kind: Kind, nameOrId: string): Promise<string>;
export async function idOf(api: Api, kind: Kind, nameOrId?: string): Promise<string | undefined>;
export async function idOf(api: Api, kind: string, nameOrId?: string): Promise<string | undefined> {
  if (nameOrId === undefined || ID_PATTERN.test(nameOrId)) return nameOrId;
  const page = await api.call<Record<string, Record<string, string>[]>>('GET', `/admin/${kind}s`, {
    query: { name: nameOrId },
  });
  const ids = page[`${kind}s`]?.map((row) => row[`${kind}_id`]) ?? [];
  if (ids.length === 0) throw new Error(`No ${kind} is named "${nameOrId}". See: leasehold ${kind} list`);
  if (ids.length > 1)
    throw new Error(`Several ${kind}s are named "${nameOrId}". Give one of these ids: ${ids.join(', ')}`);
  return ids[0];
}
