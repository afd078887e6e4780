import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import {
  addCall,
  addDisableAndEnable,
  callsApi,
  type Invocation,
  listsApi,
  wholeNumber,
  wordList,
} from '../api-command.ts';

const PASSWORD_OPTION = ['--password-stdin', 'read a password from standard input'] as const;

async function readPassword({ options }: Invocation): Promise<string | undefined> {
  return options.passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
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
  addCall(user, 'show <user>', 'show one', 'GET /admin/users/:id');
  addDisableAndEnable(user, '<user>', 'PATCH /admin/users/:id', 'make its tokens stop working');
  callsApi(
    user
      .command('update <user>')
      .description('change a name, role or password')
      .option('--name <name>')
      .option('--role <role>', 'customer, member or admin')
      .option(...PASSWORD_OPTION),
    async (call) =>
      call.api.call('PATCH /admin/users/:id', {
        params: call.params,
        body: { name: call.options.name, role: call.options.role, password: await readPassword(call) },
      }),
  );
  addCall(
    user,
    'password-link <user>',
    'make a one-time link that sets a password',
    'POST /admin/users/:id/password-link',
  );
  addCall(user, 'delete <user>', 'delete a user and their tokens', 'DELETE /admin/users/:id');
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
    ({ api, options }) =>
      api.call('POST /admin/tokens', {
        body: {
          user_id: options.user,
          application_id: options.application,
          scopes: options.scopes.flatMap(wordList),
          name: options.name,
          ttl_seconds: options.ttl,
        },
      }),
  );
  listsApi(token.command('list').description('list tokens, the newest first').option('--user <user>'), {
    pages: ({ api, options, limit }) => api.pages('GET /admin/tokens', { query: { user_id: options.user, limit } }),
    field: 'tokens',
    columns: ['token_id', 'name', 'user_id', 'scopes', 'expires_at'],
  });
  addCall(token, 'show <token-id>', 'show one', 'GET /admin/tokens/:id');
  addCall(token, 'revoke <token-id>', 'revoke a token at once', 'DELETE /admin/tokens/:id');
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
  addCall(application, 'show <application>', 'show one', 'GET /admin/applications/:id');
  addDisableAndEnable(application, '<application>', 'PATCH /admin/applications/:id', 'make its tokens stop working');
  callsApi(
    application
      .command('update <application>')
      .description('change an application')
      .option('--name <name>')
      .option('--redirect-uri <uris...>', 'replace the redirects')
      .option('--signup', 'let visitors sign up')
      .option('--no-signup', 'stop visitors from signing up'),
    ({ api, params, options }) =>
      api.call('PATCH /admin/applications/:id', {
        params,
        body: { name: options.name, redirect_uris: options.redirectUri, allow_signup: options.signup },
      }),
  );
}

export function addAccountCommands(program: Command): void {
  addUserCommands(program.command('user').description('people who sign in'));
  addTokenCommands(program.command('token').description('Bearer tokens for programs'));
  addApplicationCommands(program.command('application').alias('app').description('programs that you sell'));
}
