import { type Command, InvalidArgumentError } from 'commander';
import { SCOPES } from '../../http/caller.ts';
import { callsApi, wordList } from '../api-command.ts';
import { baseUrl, savedLogins, serverUrl, signedInApi } from '../connection.ts';
import { printable } from '../output.ts';
import { addList, option } from '../route-command.ts';

function serverAddress(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return baseUrl(text);
  throw new InvalidArgumentError('It must begin with https:// or http://.');
}

function scopeList(text: string, earlier: string[] = []): string[] {
  const scopes = wordList(text);
  if (scopes.every((scope) => SCOPES.some((known) => known === scope))) return [...earlier, ...scopes];
  throw new InvalidArgumentError(`The scopes are ${SCOPES.join(', ')}.`);
}

async function login(given: string | undefined, { scopes = [...SCOPES] }: { scopes?: string[] }): Promise<void> {
  const { signIn, signOut } = await import('../oauth.ts');
  const url = given ?? serverUrl(process.env);
  const fresh = await signIn(url, scopes, (link, code) => {
    console.error(`Open this in a browser, on any device:\n\n  ${printable(link)}\n`);
    console.error(`Check that it shows the code ${printable(code)}. Waiting...`);
  });
  const logins = savedLogins(process.env);
  const replaced = logins.read(url);
  logins.save(url, fresh);
  logins.setLatestUrl(url);
  if (replaced) await signOut(url, replaced);
  const { name } = await signedInApi(logins, url).call('GET /account');
  console.log(`Signed in to ${url} as ${printable(name)}.`);
  if (process.env.LEASEHOLD_TOKEN) console.error('LEASEHOLD_TOKEN is set, and is used instead until you unset it.');
}

async function logout(given: string | undefined): Promise<void> {
  const { signOut } = await import('../oauth.ts');
  const url = given ?? serverUrl({ ...process.env, LEASEHOLD_TOKEN: undefined });
  const logins = savedLogins(process.env);
  const saved = logins.read(url);
  if (!saved) return console.log(`You are not signed in to ${url}.`);
  logins.forget(url);
  await signOut(url, saved).catch((cause) => {
    const advice = `Revoke the sign-in at ${url}/account`;
    throw new Error(`The saved tokens are deleted, but the server could not be told. ${advice}`, { cause });
  });
  console.log(`Signed out of ${url}.`);
}

const [YOURS, ANYONES] = ['list yours, the newest first', "list everyone's, or one user's (for admins)"];

function addRevoke(parent: Command, kind: 'sign-in' | 'consent'): void {
  callsApi(
    parent.command(`revoke <${kind}-id>`).description("revoke one of yours, or as an admin anyone's"),
    async ({ api, argument: id }) => {
      const { scopes } = await api.call('GET /account');
      const revoke = (as: 'admin' | 'account') => api.call(`DELETE /${as}/${kind}s/:id`, { params: { id } });
      if (scopes.includes('admin')) return revoke('admin');
      if (kind === 'consent' || !scopes.includes('support')) return revoke('account');
      // Support revokes a customer's as staff, and its own as anyone does.
      return revoke('account').catch(() => revoke('admin'));
    },
  );
}

function addSignInCommands(parent: Command): void {
  const columns = ['sign_in_id', 'kind', 'application_name', 'address', 'last_used_at'] as const;
  addList(parent, 'list', YOURS, 'GET /account/sign-ins', columns);
  addList(parent, 'search', ANYONES, 'GET /admin/sign-ins', [...columns, 'user_id'], {
    user_id: option('--user <user>'),
  });
  addRevoke(parent, 'sign-in');
}

function addConsentCommands(parent: Command): void {
  const columns = ['consent_id', 'application_name', 'scopes', 'created_at'] as const;
  addList(parent, 'list', YOURS, 'GET /account/consents', columns);
  addList(parent, 'search', ANYONES, 'GET /admin/consents', [...columns, 'user_id'], {
    user_id: option('--user <user>'),
  });
  addRevoke(parent, 'consent');
}

export function addLoginCommands(program: Command): void {
  program
    .command('login')
    .summary('sign in through a browser on any device')
    .description(
      'Print a link and a code to confirm in a browser on any device, so it works over SSH too. The tokens are saved in logins/ in the data directory, readable by you alone. They are refreshed as needed, and sent only to the server that issued them.',
    )
    .argument('[url]', 'the server, which later commands then use', serverAddress)
    .option('--scopes <scopes...>', 'fewer than your role allows', scopeList)
    .action(login);
  program
    .command('logout')
    .description('revoke the saved sign-in and delete it')
    .argument('[url]', 'the server', serverAddress)
    .action(logout);
  callsApi(
    program.command('whoami').description('show the server, the user and the scopes in use'),
    async ({ api }) => ({ url: serverUrl(process.env), ...(await api.call('GET /account')) }),
  );
  addSignInCommands(program.command('sign-in').description('where an account is signed in'));
  addConsentCommands(program.command('consent').description('applications that a user has allowed'));
}
