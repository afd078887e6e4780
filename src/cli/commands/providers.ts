import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { BodyOf } from '../../client/routes.ts';
import { addCall, addDisableAndEnable, callsApi, type Invocation, listsApi } from '../api-command.ts';

function withSettings(command: Command): Command {
  return command
    .option('--label <label>', 'what the button calls it')
    .option('--secret-stdin', 'read the client secret from standard input')
    .option('--role <role>', 'of the users that it brings in: customer or member')
    .option('--signup', 'give an account to anyone whom it vouches for');
}

type Body = BodyOf<'POST /admin/providers' | 'PATCH /admin/providers/:id'>;
type Settings = Pick<Body, 'label' | 'client_id' | 'client_secret' | 'role' | 'allow_signup'>;

async function settingsOf({ options }: Invocation): Promise<Settings> {
  const { label, clientId, secretStdin, role, signup } = options;
  const client_secret = secretStdin ? (await text(process.stdin)).trim() : undefined;
  return { label, client_id: clientId, client_secret, role, allow_signup: signup };
}

function addProviderOwnCommands(provider: Command): void {
  callsApi(
    withSettings(
      provider
        .command('create <name>')
        .description('declare a provider; its redirect URI is SERVER/sign-in/NAME/callback')
        .requiredOption('--issuer <url>')
        .requiredOption('--client-id <id>'),
    ),
    async (call) =>
      call.api.call('POST /admin/providers', {
        body: {
          name: call.argument,
          issuer: call.options.issuer,
          ...(await settingsOf(call)),
          client_id: call.options.clientId,
        },
      }),
  );
  listsApi(provider.command('list').description('list providers, the newest first'), {
    pages: ({ api, limit }) => api.pages('GET /admin/providers', { query: { limit } }),
    field: 'providers',
    columns: ['provider_id', 'name', 'issuer', 'role', 'allow_signup', 'disabled'],
  });
  addCall(provider, 'show <provider>', 'show one', 'GET /admin/providers/:id');
  callsApi(
    withSettings(
      provider.command('update <provider>').description('change a provider').option('--client-id <id>'),
    ).option('--no-signup', 'let in only those who are linked'),
    async (call) => call.api.call('PATCH /admin/providers/:id', { params: call.params, body: await settingsOf(call) }),
  );
  addDisableAndEnable(provider, '<provider>', 'PATCH /admin/providers/:id', 'stop new sign-ins through it');
  addCall(provider, 'delete <provider>', 'delete it, with its links and their sign-ins', 'DELETE /admin/providers/:id');
}

export function addProviderCommands(program: Command): void {
  const provider = program.command('provider').description('OpenID Connect providers through which people sign in');
  addProviderOwnCommands(provider);
  listsApi(
    provider.command('links [provider]').description('list who is linked, the newest first').option('--user <user>'),
    {
      pages: ({ api, args, options, limit }) =>
        api.pages('GET /admin/links', { query: { provider_id: args[0], user_id: options.user, limit } }),
      field: 'links',
      columns: ['link_id', 'user_name', 'provider_label', 'subject', 'known_as'],
    },
  );
  addCall(provider, 'unlink <link-id>', 'remove a link, and end its sign-ins', 'DELETE /admin/links/:id');
}
