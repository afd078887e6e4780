import { text } from 'node:stream/consumers';
import type { Command, Option } from 'commander';
import type { AnswerOf } from '../../client/routes.ts';
import { type Invocation, wholeNumber, wordList } from '../api-command.ts';
import { record, table } from '../output.ts';
import { addCall, addDisableAndEnable, addList, argument, option, required } from '../route-command.ts';

async function readPassword({ options }: Invocation): Promise<string | undefined> {
  return options.passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : undefined;
}

const TOKEN_COLUMNS = ['token_id', 'name', 'user_id', 'scopes', 'created_by_name', 'expires_at'] as const;

function describeDisabled({
  tokens_made_for_others: tokens = [],
  ...user
}: AnswerOf<'PATCH /admin/users/:id'>): string {
  if (tokens.length === 0) return record(user);
  return [
    record(user),
    'They made these tokens for others, which still work:',
    table(tokens, TOKEN_COLUMNS),
    `To revoke them all, run: leasehold token revoke-made-by ${user.user_id}`,
  ].join('\n\n');
}

function addUserCommands(user: Command): void {
  const password = [option('--password-stdin', 'read a password from standard input'), readPassword];
  const role = (): Option => option('--role <role>', 'customer, member, support or admin');
  addCall(user, 'create <name>', 'make a user', 'POST /admin/users', {
    name: argument,
    role: role().default('customer'),
    password,
  });
  addList(
    user,
    'list',
    'list users, the newest first',
    'GET /admin/users',
    ['user_id', 'name', 'role', 'email', 'disabled', 'created_at'],
    { email: option('--email <address>', 'whoever has verified it') },
  );
  addCall(user, 'show <user>', 'show one', 'GET /admin/users/:id');
  addCall(
    user,
    'disable <user>',
    'make its tokens stop working',
    'PATCH /admin/users/:id',
    { disabled: () => true },
    describeDisabled,
  );
  addCall(user, 'enable <user>', 'undo disable', 'PATCH /admin/users/:id', { disabled: () => false });
  addCall(user, 'update <user>', 'change a name, role or password', 'PATCH /admin/users/:id', {
    name: option('--name <name>'),
    role: role(),
    password,
  });
  addCall(
    user,
    'password-link <user>',
    'make a one-time link that sets a password',
    'POST /admin/users/:id/password-link',
  );
  addCall(user, 'reset-second-factor <user>', 'remove a lost second factor', 'DELETE /admin/users/:id/second-factor');
  addCall(user, 'remove-email <user>', 'remove a verified address', 'DELETE /admin/users/:id/email');
  addCall(user, 'delete <user>', 'delete a user and their tokens', 'DELETE /admin/users/:id');
}

function addFactorCommands(factor: Command): void {
  addCall(factor, 'status', 'show whether staff must have one, and how many lack it', 'GET /admin/sign-in-policy');
  addCall(factor, 'require', 'require one of staff, and sign out those who lack it', 'PUT /admin/sign-in-policy', {
    staff_need_second_factor: () => true,
  });
  addCall(factor, 'optional', 'undo require', 'PUT /admin/sign-in-policy', { staff_need_second_factor: () => false });
}

function addTokenCommands(token: Command): void {
  addCall(token, 'create', 'issue a token, which is shown only once', 'POST /admin/tokens', {
    user_id: required('--user <user>'),
    scopes: [
      required('--scopes <scopes...>', 'separated by spaces or commas'),
      ({ options }) => options.scopes.flatMap(wordList),
    ],
    application_id: option('--application <application>', 'needed for license: scopes'),
    name: option('--name <name>', 'what the token is for'),
    ttl_seconds: option('--ttl <seconds>', 'without it, the token lasts until it is revoked', wholeNumber),
  });
  addList(token, 'list', 'list tokens, the newest first', 'GET /admin/tokens', TOKEN_COLUMNS, {
    user_id: option('--user <user>'),
    made_for_others_by: option('--made-by <user>', 'for others, and still working'),
  });
  addCall(token, 'show <token-id>', 'show one', 'GET /admin/tokens/:id');
  addCall(token, 'revoke <token-id>', 'revoke a token at once', 'DELETE /admin/tokens/:id');
  addCall(
    token,
    'revoke-made-by <user>',
    'revoke those that a user made for others',
    'DELETE /admin/users/:id/tokens-for-others',
  );
}

function addApplicationCommands(application: Command): void {
  const keys = option('--keys', 'let a code sign a program in, with no account');
  const signup = option('--signup', 'let visitors sign up');
  addCall(application, 'create <name>', 'register an application', 'POST /admin/applications', {
    name: argument,
    redirect_uris: option('--redirect-uri <uris...>', 'where sign-in returns to').default([
      'http://127.0.0.1/callback',
    ]),
    allow_signup: signup,
    allow_keys: keys,
  });
  addList(application, 'list', 'list applications, the newest first', 'GET /admin/applications', [
    'application_id',
    'name',
    'client_id',
    'allow_signup',
    'disabled',
  ]);
  addCall(application, 'show <application>', 'show one', 'GET /admin/applications/:id');
  addDisableAndEnable(application, '<application>', 'PATCH /admin/applications/:id', 'make its tokens stop working');
  addCall(application, 'update <application>', 'change an application', 'PATCH /admin/applications/:id', {
    name: option('--name <name>'),
    redirect_uris: option('--redirect-uri <uris...>', 'replace the redirects'),
    allow_signup: [signup, option('--no-signup', 'stop visitors from signing up')],
    allow_keys: [keys, option('--no-keys', 'stop new sign-ins with a key')],
    support_contact: option('--support-contact <text>', 'an address or a URL, which customers see'),
  });
}

export function addAccountCommands(program: Command): void {
  addUserCommands(program.command('user').description('people who sign in'));
  addFactorCommands(program.command('second-factor').description('codes that sign-ins ask for'));
  addTokenCommands(program.command('token').description('Bearer tokens for programs'));
  addApplicationCommands(program.command('application').alias('app').description('programs that you sell'));
}
