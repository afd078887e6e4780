import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { globalAgent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { codeGuess, MAX_WRONG_IN_GROUP } from '../../src/identity/guesses.ts';
import { DEAD_AFTER_SECONDS } from '../../src/stream/connection.ts';
import { MAX_POLL_SECONDS } from '../../src/wakeups/long-poll.ts';
import { apiAs } from '../support/api.ts';
import { approveInBrowser, openPage } from '../support/browser.ts';
import { runCli, startCli, temporaryDirectory } from '../support/cli.ts';
import { device, openShop } from '../support/licensing.ts';
import { givePassword } from '../support/passwords.ts';
import { freePort } from '../support/ports.ts';
import { readExample, startCaddy, startNginx } from '../support/reverse-proxies.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';
import { openStream } from '../support/stream.ts';

t.test('nginx waits longer than a long poll or a stream is silent', async (t) => {
  const seconds = Number(/proxy_read_timeout (\d+)s/.exec(readExample('nginx.conf'))[1]);
  t.ok(seconds > Math.max(2 * MAX_POLL_SECONDS, DEAD_AFTER_SECONDS));
});

const PROXIES = [
  ['Caddy', startCaddy, ['"status":502']],
  ['nginx', startNginx, ['GET /sub 200', 'GET /sub 502', 'GET /password 200', 'POST /api/v1/auth/leases/watch 200']],
];

for (const [name, startProxy, logLines] of PROXIES) {
  t.test(`behind ${name} with TLS`, async (t) => {
    const port = await freePort();
    const url = `https://localhost:${port}`;
    const env = { LEASEHOLD_PUBLIC_URL: url, LEASEHOLD_TRUST_PROXY: '127.0.0.1' };
    const first = await startServer(t, { env });
    const second = await startServer(t, { env, database: first.database });
    const proxy = await startProxy(
      t,
      port,
      [first, second].map((server) => new URL(server.url).host),
    );
    const ca = readFileSync(proxy.ca);
    globalAgent.options.ca = ca;
    t.teardown(() => delete globalAgent.options.ca);
    const admin = apiAs(url, ADMIN_TOKEN);
    const shop = await openShop(admin);
    const { customer, authorization_id, code } = await shop.sell();
    const { key } = await admin.post('/admin/subscriptions', {
      label: 'reader',
      documents: { v2: 'x'.repeat(500_000) },
    });

    /** Resolves to the HTTP status. */
    async function sendFrom(localAddress, path, headers = {}, body = undefined) {
      const sent = request(url + path, {
        localAddress,
        family: 4,
        ca,
        headers,
        method: body ? 'POST' : 'GET',
        agent: false,
      });
      const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
      await text(response);
      return response.statusCode;
    }

    await t.test('an admin signs the CLI in through a browser, and uses the console', async (t) => {
      const user = await givePassword(first.database, await admin.post('/admin/users', { name: 'ops', role: 'admin' }));
      const cliEnv = { NODE_EXTRA_CA_CERTS: proxy.ca, LEASEHOLD_DATA_DIR: temporaryDirectory(t) };
      const login = startCli(t, ['login', url], cliEnv);
      const [link] = await login.printed(/https:\S+(?=\n)/);
      const page = await openPage(t, { ignoreHTTPSErrors: true });
      await approveInBrowser(page, link, user);
      t.match(await login.exited, { code: 0, stdout: `Signed in to ${url} as ops.` });
      t.match(await runCli(t, ['lock', 'deploy', '--', 'echo', 'held'], cliEnv), { code: 0, stdout: 'held' });

      await page.goto(`${url}/console/users`);
      await page.getByRole('link', { name: 'ops', exact: true }).last().waitFor();
      t.equal(page.url(), `${url}/console/users`);
      const cookies = await page.context().cookies();
      t.same([...new Set(cookies.map(({ secure }) => secure))], [true], 'every cookie is for HTTPS alone');
    });

    await t.test('a long poll runs its whole time, and another is woken by a call to either server', async (t) => {
      const [laptop, desktop] = [1, 2].map(() => device(customer, authorization_id));
      const claim = laptop.claim(await laptop.acquire());
      const watch = () => customer.send('POST', '/auth/leases/watch', { ...claim, wait_seconds: MAX_POLL_SECONDS });
      t.has(await watch(), { status: 200 });
      const woken = watch();
      await desktop.transfer();
      t.has(await woken, { error: 'lease_revoked' });
    });

    await t.test('a stream passes through', async (t) => {
      const sale = await shop.sell();
      const [laptop, desktop] = [1, 2].map(() => device(sale.customer, sale.authorization_id));
      const stream = await openStream(t, sale.customer, { ca });
      const watch = stream.call('/auth/leases/watch', laptop.claim(await laptop.acquire()));
      await desktop.transfer();
      t.has(await watch, { error: 'lease_revoked' });
    });

    await t.test('health is served, and metrics are not, even to an admin', async (t) => {
      t.equal(await sendFrom('127.0.0.1', '/readyz'), 200);
      t.equal(await sendFrom('127.0.0.1', '/metrics', { authorization: `Bearer ${ADMIN_TOKEN}` }), 404);
    });

    const skip = process.platform !== 'linux' && 'only Linux has more than one loopback address by default';
    await t.test(
      "records and the guess limit get the client's own address, whatever it claims",
      { skip },
      async (t) => {
        const claimed = { 'x-forwarded-for': '192.0.2.99' };
        t.equal(await sendFrom('127.0.0.2', `/sub/v2/${key}`, claimed), 200);
        t.has(await admin.get('/admin/subscription-records?label=reader'), { records: [{ client_ip: '127.0.0.2' }] });

        const headers = { ...claimed, authorization: `Bearer ${customer.token}`, 'content-type': 'application/json' };
        const activate = (from, code) => sendFrom(from, '/api/v1/authorizations/activate', headers, { code });
        await activate('127.0.0.2', 'NO-SUCH-CODE');
        const { groups } = codeGuess('127.0.0.2', '');
        await first.database.sql('update failed_guesses set failures = $1 where source = any($2)', [
          MAX_WRONG_IN_GROUP,
          groups,
        ]);
        t.equal(await activate('127.0.0.2', code), 429);
        t.equal(await activate('127.0.0.3', code), 200);
      },
    );

    await t.test('no key, link or code reaches a log, with two servers up, one or none', async (t) => {
      const link = (await admin.post(`/admin/users/${customer.user_id}/password-link`)).url;
      const oauthCode = 'an-authorization-code';
      const paths = [`/sub/v2/${key}`, `//sub/v2/${key}`, `/subs/v2/${key}`, `/${key}`, `/sub/v2/${key}%zz`];
      paths.push(link.slice(url.length), `/callback?code=${oauthCode}`, `/device?user_code=${oauthCode}`);
      async function visitAll() {
        const [status] = await Promise.all(paths.map((path) => sendFrom('127.0.0.1', path, { referer: link })));
        return status;
      }
      t.equal(await visitAll(), 200);
      await first.stop();
      t.equal(await visitAll(), 200);
      await second.stop();
      t.equal(await visitAll(), 502);

      const logs = await proxy.stopAndReadLogs();
      for (const line of logLines) t.match(logs, line);
      for (const secret of [key, new URL(link).searchParams.get('link'), oauthCode]) t.notMatch(logs, secret);
    });
  });
}
