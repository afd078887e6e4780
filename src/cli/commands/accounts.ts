import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import type { RouteWithField } from '../../client/routes.ts';
import { callsApi, type Invocation, listsApi, wholeNumber, wordList } from '../api-command.ts';
import { byName, idOf } from '../names.ts';

const PASSWORD_OPTION = ['--password-stdin', 'read a password from standard input'] as const;

async function readPassword({ options }: Invocation): Promise<string | undefined> {
  return options.passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
}

/** The commands that users and applications have in common. */
function addShowAndDisable(parent: Command, kind: 'user' | 'application'): void {
  callsApi(parent.command(`show <${kind}>`).description('show one'), async (call) =>
    call.api.call(`GET /admin/${kind}s/:id`, { params: await byName(kind, call) }),
  );
  for (const [verb, disabled, effect] of [
    ['disable', true, 'make its tokens stop working'],
    ['enable', false, 'undo disable'],
  ] as const) {
    const name: RouteWithField<'disabled'> = `PATCH /admin/${kind}s/:id`;
    callsApi(parent.command(`${verb} <${kind}>`).description(effect), async (call) =>
      call.api.call(name, { params: await byName(kind, call), body: { disabled } }),
    );
  }
}

function addUserCommands(user: Command): void {
  callsApi(
    user
      .command('create <name>')
      .description('make a user')
      .option('--role <role>', 'customer, member or admin', 'customer')
      .option(...PASSWORD_OPTION),
    async (call) =>
      call.api.call('POST /admin/users', {
        body: { name: call.argument, role: call.options.role, password: await readPassword(call) },
      }),
  );
  listsApi(user.command('list').description('list users, the newest first'), {
    pages: ({ api, limit }) => api.pages('GET /admin/users', { query: { limit } }),
    field: 'users',
    columns: ['user_id', 'name', 'role', 'disabled', 'created_at'],
  });
  addShowAndDisable(user, 'user');
  callsApi(
    user
      .command('update <user>')
      .description('change a name, role or password')
      .option('--name <name>')
      .option('--role <role>', 'customer, member or admin')
      .option(...PASSWORD_OPTION),
    async (call) =>
      call.api.call('PATCH /admin/users/:id', {
        params: await byName('user', call),
        body: { name: call.options.name, role: call.options.role, password: await readPassword(call) },
      }),
  );
  callsApi(
    user.command('password-link <user>').description('make a one-time link that sets a password'),
    async ({ api, argument }) =>
      api.call('POST /admin/users/:id/password-link', { params: { id: await idOf(api, 'user', argument) } }),
  );
  callsApi(user.command('delete <user>').description('delete a user and their tokens'), async ({ api, argument }) =>
    api.call('DELETE /admin/users/:id', { params: { id: await idOf(api, 'user', argument) } }),
  );
}

function addTokenCommands(token: Command): void {
  callsApi(
    token
      .command('create')
      .description('issue a token, which is shown only once')
      .requiredOption('--user <user>')
      .requiredOption('--scopes <scopes...>', 'separated by spaces or commas')
      .option('--application <application>', 'needed for license: scopes')
      .option('--name <name>', 'what the token is for')
      .option('--ttl <seconds>', 'without it, the token lasts until it is revoked', wholeNumber),
    async ({ api, options }) =>
      api.call('POST /admin/tokens', {
        body: {
          user_id: await idOf(api, 'user', options.user),
          application_id: await idOf(api, 'application', options.application),
          scopes: options.scopes.flatMap(wordList),
          name: options.name,
          ttl_seconds: options.ttl,
        },
      }),
  );
  listsApi(token.command('list').description('list tokens, the newest first').option('--user <user>'), {
    pages: async ({ api, options, limit }) =>
      api.pages('GET /admin/tokens', { query: { user_id: await idOf(api, 'user', options.user), limit } }),
    field: 'tokens',
    columns: ['token_id', 'name', 'user_id', 'scopes', 'expires_at'],
  });
  callsApi(token.command('show <token-id>').description('show one'), ({ api, argument }) =>
    api.call('GET /admin/tokens/:id', { params: { id: argument } }),
  );
  callsApi(token.command('revoke <token-id>').description('revoke a token at once'), ({ api, argument }) =>
    api.call('DELETE /admin/tokens/:id', { params: { id: argument } }),
  );
}

function addApplicationCommands(application: Command): void {
  callsApi(
    application
      .command('create <name>')
      .description('register an application')
      .option('--redirect-uri <uris...>', 'where sign-in returns to', ['http://127.0.0.1/callback'])
      .option('--signup', 'let visitors sign up'),
    ({ api, argument, options }) =>
      api.call('POST /admin/applications', {
        body: { name: argument, redirect_uris: options.redirectUri, allow_signup: options.signup },
      }),
  );
  listsApi(application.command('list').description('list applications, the newest first'), {
    pages: ({ api, limit }) => api.pages('GET /admin/applications', { query: { limit } }),
    field: 'applications',
    columns: ['application_id', 'name', 'client_id', 'allow_signup', 'disabled'],
  });
  addShowAndDisable(application, 'application');
  callsApi(
    application
      .command('update <application>')
      .description('change an application')
      .option('--name <name>')
      .option('--redirect-uri <uris...>', 'replace the redirects')
      .option('--signup', 'let visitors sign up')
      .option('--no-signup', 'stop visitors from signing up'),
    async ({ api, argument, options }) =>
      api.call('PATCH /admin/applications/:id', {
        params: { id: await idOf(api, 'application', argument) },
        body: { name: options.name, redirect_uris: options.redirectUri, allow_signup: options.signup },
      }),
  );
}

export function addAccountCommands(program: Command): void {
  addUserCommands(program.command('user').description('people who sign in'));
  addTokenCommands(program.command('token').description('Bearer tokens for programs'));
  addApplicationCommands(program.command('application').alias('app').description('programs that you sell'));
}
