import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { runCli, startCli, temporaryDirectory } from '../../support/cli.ts';
import { approve, formBrowser } from '../../support/form-browser.ts';
import { ADMIN_TOKEN, startServer } from '../../support/server.ts';
import { serverWithUser } from '../../support/sign-in.ts';

async function startLogin(t, args = []) {
  const server = await serverWithUser(t, { role: 'member', workers: false });
  const env = { LEASEHOLD_DATA_DIR: join(temporaryDirectory(t), 'data') };
  const login = startCli(t, ['login', `${server.url}/`, ...args], env);
  const [link] = await login.printed(/http\S+user_code=\S+/);
  return { server, env, login, link };
}

async function loggedIn(t, args?) {
  const { server, env, login, link } = await startLogin(t, args);
  await approve(link, server.user);
  t.match(await login.exited, { code: 0, stdout: `Signed in to ${server.url} as designer.` });
  const cli = (args, more = {}) => runCli(t, args, { ...env, ...more });
  return {
    ...server,
    env,
    cli,
    json: async (args, more?) => JSON.parse((await cli([...args, '--json'], more)).stdout),
  };
}

t.test('login saves a private sign-in, which is refreshed as needed and revoked by logout', async (t) => {
  const { url, env, cli, json, admin, database } = await loggedIn(t);
  t.equal(statSync(join(env.LEASEHOLD_DATA_DIR, 'logins', encodeURIComponent(url))).mode & 0o777, 0o600);
  const clock = await database.stopClock();
  for (const _ of [1, 2]) {
    await clock.advance(100 * 86_400);
    for (const { name, scopes } of await Promise.all([json(['whoami']), json(['whoami'])]))
      t.same([name, scopes], ['designer', ['license:read', 'license:activate', 'reservations', 'locks']]);
  }
  t.match(await cli(['logout']), { code: 0, stdout: /Signed out/ });
  t.same((await admin.get('/admin/sign-ins')).sign_ins, []);
  t.match(await cli(['whoami'], { LEASEHOLD_URL: url }), { code: 1, stderr: /There is no token/ });
});

t.test('a login outlasts a restart of the server', async (t) => {
  const { server, login, link } = await startLogin(t);
  const { port } = new URL(server.url);
  await server.stop();
  const away = createServer((socket) => socket.destroy()).listen(Number(port), '127.0.0.1');
  await once(away, 'connection');
  await once(away.close(), 'close');
  await startServer(t, { database: server.database, env: { PORT: port }, workers: false });
  await approve(link, server.user);
  t.match(await login.exited, { code: 0 });
});

t.test('a saved sign-in is not used for another server', async (t) => {
  const { cli, database } = await loggedIn(t);
  const other = await startServer(t, { database });
  t.match(await cli(['whoami'], { LEASEHOLD_URL: other.url }), { code: 1, stderr: /There is no token/ });
});

t.test("users revoke their own consents, and admins anyone's sign-ins", async (t) => {
  const { url, cli, json, client, user, works } = await loggedIn(t);
  const tokens = await client.signIn(user);
  const [consent] = (await json(['consent', 'list'])).consents;
  await cli(['consent', 'revoke', consent.consent_id]);
  t.notOk(await works(tokens));

  const asAdmin = { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: ADMIN_TOKEN };
  const { sign_ins } = await json(['sign-in', 'search', '--user', user.name], asAdmin);
  await cli(['sign-in', 'revoke', sign_ins.find(({ kind }) => kind === 'cli').sign_in_id], asAdmin);
  t.match(await cli(['whoami']), { code: 1, stderr: /This sign-in has ended.\nfix: leasehold login/ });
});

t.test('login --scopes gets only what was asked for and the role allows', async (t) => {
  const { url, cli, json } = await loggedIn(t, ['--scopes', 'reservations,admin']);
  t.same((await json(['whoami'])).scopes, ['reservations']);
  t.match(await cli(['login', url, '--scopes', 'everything']), { code: 1, stderr: /The scopes are/ });
});

t.test('a login that is cancelled in the browser says so, and its code is used up', async (t) => {
  const { server, login, link } = await startLogin(t);
  const browser = formBrowser(server.url);
  await (await (await browser.open(link)).submit(server.user)).submit({ decision: 'deny' });
  t.match(await login.exited, { code: 1, stderr: /access_denied: The sign-in was cancelled/ });
  t.match(await browser.open(link), { status: 400, text: /wrong, used or expired/ });
  t.same(
    (await server.admin.get('/admin/sign-ins')).sign_ins.map(({ kind }) => kind),
    ['browser'],
  );
});

t.test('a code that has expired ends the login, and can no longer be approved', async (t) => {
  const { server, login, link } = await startLogin(t);
  const question = await (await formBrowser(server.url).open(link)).submit(server.user);
  await (await server.database.stopClock()).advance(600);
  t.match(await question.submit({ decision: 'allow' }), { status: 400, text: /wrong, used or expired/ });
  t.match(await login.exited, { code: 1, stderr: /expired before it was confirmed.\nfix: leasehold login/ });
});

t.test('logout deletes the tokens even when the server is down, and says what is left to do', async (t) => {
  const { url, env, cli, stop } = await loggedIn(t);
  await stop();
  t.match(await cli(['logout']), { code: 1, stderr: `could not be told. Revoke the sign-in at ${url}/account` });
  t.notOk(readdirSync(join(env.LEASEHOLD_DATA_DIR, 'logins')).includes(encodeURIComponent(url)));
});
