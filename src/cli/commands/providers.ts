import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { path } from '../../client/api.ts';
import { callsApi, type Invocation, listsApi } from '../api-command.ts';
import { idOf } from '../names.ts';

function withSettings(command: Command): Command {
  return command
    .option('--label <label>', 'what the button calls it')
    .option('--secret-stdin', 'read the client secret from standard input')
    .option('--role <role>', 'of the users that it brings in: customer or member')
    .option('--signup', 'give an account to anyone whom it vouches for');
}

async function settingsOf({ options }: Invocation): Promise<object> {
  const { label, clientId, secretStdin, role, signup } = options;
  const client_secret = secretStdin ? (await text(process.stdin)).trim() : undefined;
  return { label, client_id: clientId, client_secret, role, allow_signup: signup };
}

async function routeOf({ api, subject }: Invocation): Promise<string> {
  return path`/admin/providers/${await idOf(api, 'provider', subject)}`;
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
      call.api.call('POST', '/admin/providers', {
        body: { name: call.subject, issuer: call.options.issuer, ...(await settingsOf(call)) },
      }),
  );
  listsApi(provider.command('list').description('list providers, the newest first'), {
    route: '/admin/providers',
    field: 'providers',
    columns: ['provider_id', 'name', 'issuer', 'role', 'allow_signup', 'disabled'],
  });
  callsApi(provider.command('show <provider>').description('show one'), async (call) =>
    call.api.call('GET', await routeOf(call)),
  );
  callsApi(
    withSettings(
      provider.command('update <provider>').description('change a provider').option('--client-id <id>'),
    ).option('--no-signup', 'let in only those who are linked'),
    async (call) => call.api.call('PATCH', await routeOf(call), { body: await settingsOf(call) }),
  );
  for (const [verb, disabled, effect] of [
    ['disable', true, 'stop new sign-ins through it'],
    ['enable', false, 'undo disable'],
  ] as const) {
    callsApi(provider.command(`${verb} <provider>`).description(effect), async (call) =>
      call.api.call('PATCH', await routeOf(call), { body: { disabled } }),
    );
  }
  callsApi(
    provider.command('delete <provider>').description('delete it, with its links and their sign-ins'),
    async (call) => call.api.call('DELETE', await routeOf(call)),
  );
}

export function addProviderCommands(program: Command): void {
  const provider = program.command('provider').description('OpenID Connect providers through which people sign in');
  addProviderOwnCommands(provider);
  listsApi(
    provider.command('links [provider]').description('list who is linked, the newest first').option('--user <user>'),
    {
      route: '/admin/links',
      field: 'links',
      columns: ['link_id', 'user_name', 'provider_label', 'subject', 'known_as'],
      filter: async ({ api, args, options }) => ({
        provider_id: await idOf(api, 'provider', args[0]),
        user_id: await idOf(api, 'user', options.user),
      }),
    },
  );
  callsApi(
    provider.command('unlink <link-id>').description('remove a link, and end its sign-ins'),
    ({ api, subject }) => api.call('DELETE', path`/admin/links/${subject}`),
  );
}
