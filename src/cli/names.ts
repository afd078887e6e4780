/** Wherever a command's usage says `<user>`, `<product>` or the like, a name serves as well as an id. */
import type { Command, OptionValues } from 'commander';
import { ID_PATTERN } from '../basics/ids.ts';
import type { Api } from '../client/api.ts';

const IDS_BY_NAME: Readonly<Record<string, (api: Api, name: string) => Promise<string[]>>> = {
  user: async (api, name) => (await api.call('GET /admin/users', { query: { name } })).users.map((row) => row.user_id),
  application: async (api, name) =>
    (await api.call('GET /admin/applications', { query: { name } })).applications.map((row) => row.application_id),
  product: async (api, name) =>
    (await api.call('GET /admin/products', { query: { name } })).products.map((row) => row.product_id),
  pool: async (api, name) => (await api.call('GET /admin/pools', { query: { name } })).pools.map((row) => row.pool_id),
  provider: async (api, name) =>
    (await api.call('GET /admin/providers', { query: { name } })).providers.map((row) => row.provider_id),
};

/** Any other kind of value is left as it is. */
async function idOf(api: Api, kind: string, text: string): Promise<string> {
  const ids = ID_PATTERN.test(text) ? [text] : ((await IDS_BY_NAME[kind]?.(api, text)) ?? [text]);
  if (ids[0] === undefined) throw new Error(`No ${kind} is named "${text}". See: leasehold ${kind} list`);
  if (ids.length > 1) throw new Error(`Several ${kind}s are named "${text}". Give one of these ids: ${ids.join(', ')}`);
  return ids[0];
}

/** The command's arguments and options, with an id in the place of each such name. */
export async function withIds(api: Api, command: Command): Promise<{ args: string[]; options: OptionValues }> {
  const kinds = command.registeredArguments.map((each) => each.name().replace(/s$/, ''));
  const args: string[] = [];
  for (const text of command.args) args.push(await idOf(api, kinds[args.length] ?? kinds.at(-1) ?? '', text));
  const options = { ...command.opts() };
  for (const option of command.options) {
    const [name, kind = ''] = [option.attributeName(), /<(\w+?)s?\b/.exec(option.flags)?.[1]];
    if (options[name] === undefined || !(kind in IDS_BY_NAME)) continue;
    const ids: string[] = [];
    for (const text of [options[name]].flat()) ids.push(await idOf(api, kind, text));
    options[name] = option.variadic ? ids : ids[0];
  }
  return { args, options };
}
