import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { BodyOf } from '../../client/routes.ts';
import type { Invocation } from '../api-command.ts';
import { addCall, addDisableAndEnable, addList, argument, option, required, type Sources } from '../route-command.ts';

async function readSecret({ options }: Invocation): Promise<string | undefined> {
  return options.secretStdin ? (await text(process.stdin)).trim() : undefined;
}

const SETTINGS = {
  label: option('--label <label>', 'what the button calls it'),
  client_secret: [option('--secret-stdin', 'read the client secret from standard input'), readSecret],
  role: option('--role <role>', 'of the users that it brings in: customer or member'),
  allow_signup: option('--signup', 'give an account to anyone whom it vouches for'),
} satisfies Partial<Sources<BodyOf<'POST /admin/providers' | 'PATCH /admin/providers/:id'>>>;

export function addProviderCommands(program: Command): void {
  const provider = program.command('provider').description('OpenID Connect providers through which people sign in');
  addCall(
    provider,
    'create <name>',
    'declare a provider; its redirect URI is SERVER/sign-in/NAME/callback',
    'POST /admin/providers',
    { name: argument, issuer: required('--issuer <url>'), client_id: required('--client-id <id>'), ...SETTINGS },
  );
  addList(provider, 'list', 'list providers, the newest first', 'GET /admin/providers', [
    'provider_id',
    'name',
    'issuer',
    'role',
    'allow_signup',
    'disabled',
  ]);
  addCall(provider, 'show <provider>', 'show one', 'GET /admin/providers/:id');
  addCall(provider, 'update <provider>', 'change a provider', 'PATCH /admin/providers/:id', {
    client_id: option('--client-id <id>'),
    ...SETTINGS,
    allow_signup: [SETTINGS.allow_signup, option('--no-signup', 'let in only those who are linked')],
  });
  addDisableAndEnable(provider, '<provider>', 'PATCH /admin/providers/:id', 'stop new sign-ins through it');
  addCall(provider, 'delete <provider>', 'delete it, with its links and their sign-ins', 'DELETE /admin/providers/:id');
  addList(
    provider,
    'links [provider]',
    'list who is linked, the newest first',
    'GET /admin/links',
    ['link_id', 'user_name', 'provider_label', 'subject', 'known_as'],
    { provider_id: ({ args }) => args[0], user_id: option('--user <user>') },
  );
  addCall(provider, 'unlink <link-id>', 'remove a link, and end its sign-ins', 'DELETE /admin/links/:id');
}
