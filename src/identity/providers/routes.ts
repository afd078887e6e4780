import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { listOperation, operation } from '../../http/operation.ts';
import { Id, Name, Nothing, Paged } from '../../http/schemas.ts';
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
      route: 'POST /admin/providers',
      summary: 'Declare an OpenID Connect provider through which people may sign in',
      description:
        'There can be 20. Leasehold asks for `openid profile email` with PKCE, checks the ID token against the provider’s JWKS, and keeps none of its tokens. A newcomer has no password, and is named by `preferred_username`, a verified `email` or `name`. An unverified address is cut at its `@`, and a name that is taken gets digits. `prompt=login` and `max_age` are passed on as `prompt=login`, and need `auth_time` in the ID token. A provider has 10 seconds and 1 MiB for an answer, and 100 visitors may wait for it in each process. When it fails, the log has the cause.',
      body: NewProvider,
      answer: Provider,
      refusals: ['name_taken'],
      run: async (tx, _, { body }) => answer(await createProvider(tx, body)),
    }),
    listOperation({
      route: 'GET /admin/providers',
      summary: 'List sign-in providers',
      query: Paged({ name: Name }),
      rows: { providers: Provider },
      async read(tx, query) {
        const page = await listProviders(tx, query);
        return { ...page, rows: page.rows.map(complete) };
      },
    }),
    operation({
      route: 'GET /admin/providers/:id',
      summary: 'Show a sign-in provider, less its secret',
      answer: Provider,
      refusals: ['provider_not_found'],
      run: async (tx, _, { params }) => answer(await findProvider(tx, params.id)),
    }),
    operation({
      route: 'PATCH /admin/providers/:id',
      summary: 'Change, disable or restore a sign-in provider',
      description: 'Disabling it stops new sign-ins through it, and leaves those that exist.',
      body: ProviderChanges,
      answer: Provider,
      refusals: ['provider_not_found'],
      run: async (tx, _, { params, body }) => answer(await updateProvider(tx, params.id, body)),
    }),
    operation({
      route: 'DELETE /admin/providers/:id',
      summary: 'Delete a sign-in provider, with its links and their sign-ins',
      answer: Nothing,
      refusals: ['provider_not_found'],
      run: (tx, _, { params }) => deleteProvider(tx, wakeups, params.id),
    }),
    listOperation({
      route: 'GET /admin/links',
      summary: 'List the links between users and people at sign-in providers',
      description:
        'A link ties the issuer and subject of an ID token to one user. Users add their own within 10 minutes of signing in, and can remove any but their only way in.',
      query: Paged({ user_id: Id, provider_id: Id }),
      rows: { links: Link },
      read: listLinks,
    }),
    operation({
      route: 'DELETE /admin/links/:id',
      summary: 'Remove a link, with the sign-ins that came through it',
      description:
        'The sign-ins of applications and command lines that those approved end too. With `allow_signup` the person can come back as a newcomer. To keep them out, disable the user.',
      answer: Nothing,
      refusals: ['link_not_found'],
      run: (tx, _, { params }) => removeLink(tx, wakeups, params.id),
    }),
  ];
}
