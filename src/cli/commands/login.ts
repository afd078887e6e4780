import { type Command, InvalidArgumentError } from 'commander';
import { SCOPES } from '../../http/caller.ts';
import { callsApi, listsApi, wordList } from '../api-command.ts';
import { baseUrl, savedLogins, serverUrl, signedInApi } from '../connection.ts';
import { printable } from '../output.ts';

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

/** The commands for one's own sign-ins or consents, and with an admin's token for anyone's. It adds `revoke` itself. */
function addAccessCommands(parent: Command, kind: 'sign-in' | 'consent'): { own: Command; anyones: Command } {
  const own = parent.command('list').description('list yours, the newest first');
  const anyones = parent
    .command('search')
    .description("list everyone's, or one user's (for admins)")
    .option('--user <user>');
  callsApi(
    parent.command(`revoke <${kind}-id>`).description("revoke one of yours, or as an admin anyone's"),
    async ({ api, params }) => {
      const { scopes } = await api.call('GET /account');
      return api.call(`DELETE /${scopes.includes('admin') ? 'admin' : 'account'}/${kind}s/:id`, { params });
    },
  );
  return { own, anyones };
}

function addSignInCommands(parent: Command): void {
  const { own, anyones } = addAccessCommands(parent, 'sign-in');
  const columns = ['sign_in_id', 'kind', 'application_name', 'address', 'last_used_at'] as const;
  listsApi(own, {
    pages: ({ api, limit }) => api.pages('GET /account/sign-ins', { query: { limit } }),
    field: 'sign_ins',
    columns,
  });
  listsApi(anyones, {
    pages: ({ api, options, limit }) => api.pages('GET /admin/sign-ins', { query: { user_id: options.user, limit } }),
    field: 'sign_ins',
    columns: [...columns, 'user_id'],
  });
}

function addConsentCommands(parent: Command): void {
  const { own, anyones } = addAccessCommands(parent, 'consent');
  const columns = ['consent_id', 'application_name', 'scopes', 'created_at'] as const;
  listsApi(own, {
    pages: ({ api, limit }) => api.pages('GET /account/consents', { query: { limit } }),
    field: 'consents',
    columns,
  });
  listsApi(anyones, {
    pages: ({ api, options, limit }) => api.pages('GET /admin/consents', { query: { user_id: options.user, limit } }),
    field: 'consents',
    columns: [...columns, 'user_id'],
  });
}

export function addLoginCommands(program: Command): void {
  program
    .command('login')
    .description('sign in through a browser on any device')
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
