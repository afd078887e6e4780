import t from 'tap';
import { runCli } from '../support/cli.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { CLIENT_SECRET, declareProvider } from '../support/provider.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';

/** A provider that runs, and that Leasehold does not know yet. */
async function undeclared(t) {
  const server = await startServer(t, { workers: false });
  const acme = await declareProvider(t, server);
  await server.admin.delete(`/admin/providers/${acme.provider_id}`);
  acme.people['17'] = { preferred_username: 'tester' };
  return { ...server, acme };
}

t.test('an admin declares a provider and manages its links from the command line', async (t) => {
  const { url, acme } = await undeclared(t);
  const env = { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: ADMIN_TOKEN };
  const provider = async (args, input?) =>
    JSON.parse((await runCli(t, ['provider', ...args, '--json'], env, input)).stdout);
  const options = ['--issuer', acme.issuer, '--client-id', 'leasehold', '--secret-stdin', '--signup'];
  t.match(await provider(['create', 'acme', ...options], `${CLIENT_SECRET}\r\n`), { redirect_uri: acme.redirect_uri });
  t.equal((await acme.signIn('17')).status, 200);
  t.match(await provider(['update', 'acme', '--role', 'member']), {
    role: 'member',
    allow_signup: true,
    has_secret: true,
  });
  const { links } = await provider(['links', 'acme', '--user', 'tester']);
  await provider(['unlink', links[0].link_id]);
  t.match(await provider(['update', 'acme', '--no-signup']), { allow_signup: false });
  t.match(await acme.signIn('17'), { status: 400, text: /No account here is linked/ });
});

t.test('an admin does the same in the console, to which the provider then leads', async (t) => {
  const server = await undeclared(t);
  const { acme } = server;
  const { act, words } = await consoleAs(server);
  const fields = { name: 'acme', issuer: acme.issuer, client_id: 'leasehold', role: 'member', allow_signup: 'on' };
  const refused = await act('/console/providers', 'create', {
    ...fields,
    client_secret: CLIENT_SECRET,
    issuer: 'acme',
  });
  t.match(wordsOf(refused), /Issuer must be an https URL/);
  const made = await act('/console/providers', 'create', { ...fields, client_secret: CLIENT_SECRET });
  t.match(wordsOf(made), acme.redirect_uri);
  t.notMatch(refused.text + made.text, CLIENT_SECRET);

  const here = made.url.pathname;
  await act(here, 'edit', { ...fields, label: 'Staff login' });
  t.match(await acme.signIn('17', formBrowser(server.url), '/console'), {
    status: 200,
    text: /tester/,
  });
  t.match(await words(here), /Staff login.*tester/);
  t.match(wordsOf(await act(here, 'unlink')), /Nobody is linked yet/);
  t.match(wordsOf(await act(here, 'delete')), /No providers yet/);
});
