import Type from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { named } from '../../db/pages.ts';
import { operation } from '../../http/operation.ts';
import { Id, Name, Nothing, next_cursor, PAGING, Strict } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { Link, listLinks, removeLink } from './links.ts';
import {
  createProvider,
  deleteProvider,
  findProvider,
  listProviders,
  NewProvider,
  Provider,
  ProviderChanges,
  redirectUri,
  type StoredProvider,
  updateProvider,
} from './providers.ts';

export function providerOperations({ wakeups, publicUrl }: Services) {
  const complete = (provider: StoredProvider): Provider => ({
    ...provider,
    redirect_uri: redirectUri(publicUrl(), provider.name),
  });
  const answer = (found: Outcome<StoredProvider>): Outcome<Provider> => (isRefusal(found) ? found : complete(found));
  return [
    operation({
      method: 'POST',
      path: '/admin/providers',
      summary: 'Declare an OpenID Connect provider through which people may sign in',
      scopes: ['admin'],
      body: NewProvider,
      answer: Provider,
      refusals: ['name_taken'],
      run: async (tx, _, { body }) => answer(await createProvider(tx, body)),
    }),
    operation({
      method: 'GET',
      path: '/admin/providers',
      summary: 'List sign-in providers',
      scopes: ['admin'],
      query: Strict({ name: Type.Optional(Name), ...PAGING }),
      answer: Type.Object({ providers: Type.Array(Provider), next_cursor }),
      async run(tx, _, { query }) {
        const page = await listProviders(tx, query);
        return named('providers', { ...page, rows: page.rows.map(complete) });
      },
    }),
    operation({
      method: 'GET',
      path: '/admin/providers/:id',
      summary: 'Show a sign-in provider, less its secret',
      scopes: ['admin'],
      answer: Provider,
      refusals: ['provider_not_found'],
      run: async (tx, _, { params }) => answer(await findProvider(tx, params.id)),
    }),
    operation({
      method: 'PATCH',
      path: '/admin/providers/:id',
      summary: 'Change, disable or restore a sign-in provider',
      scopes: ['admin'],
      body: ProviderChanges,
      answer: Provider,
      refusals: ['provider_not_found'],
      run: async (tx, _, { params, body }) => answer(await updateProvider(tx, params.id, body)),
    }),
    operation({
      method: 'DELETE',
      path: '/admin/providers/:id',
      summary: 'Delete a sign-in provider, with its links and their sign-ins',
      scopes: ['admin'],
      answer: Nothing,
      refusals: ['provider_not_found'],
      run: (tx, _, { params }) => deleteProvider(tx, wakeups, params.id),
    }),
    operation({
      method: 'GET',
      path: '/admin/links',
      summary: 'List the links between users and people at sign-in providers',
      scopes: ['admin'],
      query: Strict({ user_id: Type.Optional(Id), provider_id: Type.Optional(Id), ...PAGING }),
      answer: Type.Object({ links: Type.Array(Link), next_cursor }),
      run: async (tx, _, { query }) => named('links', await listLinks(tx, query)),
    }),
    operation({
      method: 'DELETE',
      path: '/admin/links/:id',
      summary: 'Remove a link, with the sign-ins that came through it',
      scopes: ['admin'],
      answer: Nothing,
      refusals: ['link_not_found'],
      run: (tx, _, { params }) => removeLink(tx, wakeups, params.id),
    }),
  ];
}
