/** Runs the configuration in docs/operations.md on real nginx. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { findProgram, installAdvice } from '../../src/basics/programs.ts';
import { codeGuess, MAX_WRONG_IN_GROUP } from '../../src/identity/guesses.ts';
import { DEAD_AFTER_SECONDS } from '../../src/stream/connection.ts';
import { MAX_POLL_SECONDS } from '../../src/wakeups/long-poll.ts';
import { apiAs } from '../support/api.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { device, openShop } from '../support/licensing.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';
import { openStream } from '../support/stream.ts';
import { until } from '../support/until.ts';

const [, DOCUMENTED] = /```nginx\n(.*?)```/s.exec(readFileSync(join(PACKAGE_ROOT, 'docs/operations.md'), 'utf8'));
const TEMPORARY_PATHS = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function startNginx(t, port, servers) {
  const program = findProgram('nginx');
  if (!program) throw new Error(`nginx was not found. ${installAdvice('nginx')}`);
  const prefix = temporaryDirectory(t);
  // Under root the workers run as another user.
  chmodSync(prefix, 0o755);
  const upstreams = servers.map(({ url }) => new URL(url).host);
  const site = DOCUMENTED.replace(/192\.0\.2\.\d+:7070/g, () => upstreams.shift())
    .replace('443 ssl', `127.0.0.1:${port}`)
    .replace(/^ *ssl_.*\n/gm, '')
    .replace('/var/log/nginx/leasehold.log', 'site.log');
  writeFileSync(
    join(prefix, 'nginx.conf'),
    `daemon off; pid nginx.pid; error_log error.log notice; events {}
     http { access_log access.log; ${TEMPORARY_PATHS.map((name) => `${name}_temp_path ${name};`).join(' ')}\n${site} }`,
  );
  const nginx = spawn(program, ['-p', prefix, '-c', 'nginx.conf', '-e', 'error.log'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [stderr, exited] = [text(nginx.stderr), once(nginx, 'close')];
  const stop = (signal = 'SIGTERM') => {
    nginx.kill(signal);
    return exited;
  };
  t.teardown(() => stop());
  await until(async () => {
    if (nginx.exitCode !== null) throw new Error(await stderr);
    return fetch(`http://127.0.0.1:${port}/readyz`).catch(() => false);
  });
  return async function stopAndReadLogs() {
    await stop();
    const logs = ['site.log', 'access.log', 'error.log'].map((name) => readFileSync(join(prefix, name), 'utf8'));
    return logs.join('') + (await stderr);
  };
}

t.test('behind the documented nginx', async (t) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const env = { LEASEHOLD_PUBLIC_URL: url, LEASEHOLD_TRUST_PROXY: '127.0.0.1' };
  const first = await startServer(t, { env });
  const second = await startServer(t, { env, database: first.database });
  const stopAndReadLogs = await startNginx(t, port, [first, second]);
  const admin = apiAs(url, ADMIN_TOKEN);
  const shop = await openShop(admin);
  const { customer, authorization_id, code } = await shop.sell();
  const { key } = await admin.post('/admin/subscriptions', { label: 'reader', documents: { v2: 'x'.repeat(500_000) } });

  /** Resolves to the HTTP status. */
  async function sendFrom(localAddress, path, headers = {}, body = undefined) {
    const sent = request(url + path, { localAddress, headers, method: body ? 'POST' : 'GET', agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    await text(response);
    return response.statusCode;
  }

  await t.test('a long poll runs its time, and is woken by a call to either server', async (t) => {
    const [laptop, desktop] = [1, 2].map(() => device(customer, authorization_id));
    const claim = laptop.claim(await laptop.acquire());
    const watch = (wait_seconds) => customer.send('POST', '/auth/leases/watch', { ...claim, wait_seconds });
    const longest = watch(MAX_POLL_SECONDS);
    t.has(await watch(1), { status: 200 });
    await desktop.transfer();
    t.has(await longest, { error: 'lease_revoked' });
    t.ok(Number(/proxy_read_timeout (\d+)s/.exec(DOCUMENTED)[1]) > 2 * MAX_POLL_SECONDS);
  });

  await t.test('a stream passes through, and is pinged before nginx would close it', async (t) => {
    const sale = await shop.sell();
    const [laptop, desktop] = [1, 2].map(() => device(sale.customer, sale.authorization_id));
    const stream = await openStream(t, sale.customer);
    const watch = stream.call('/auth/leases/watch', laptop.claim(await laptop.acquire()));
    await desktop.transfer();
    t.has(await watch, { error: 'lease_revoked' });
    t.ok(Number(/proxy_read_timeout (\d+)s/.exec(DOCUMENTED)[1]) > DEAD_AFTER_SECONDS);
  });

  const skip = process.platform !== 'linux' && 'only Linux has more than one loopback address by default';
  await t.test("records and the guess limit get the client's own address, whatever it claims", { skip }, async (t) => {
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
  });

  await t.test('no key, link or code reaches a log, with two servers up, one or none', async (t) => {
    const link = (await admin.post(`/admin/users/${customer.user_id}/password-link`)).url;
    const oauthCode = 'an-authorization-code';
    const paths = [`/sub/v2/${key}`, `//sub/v2/${key}`, `/subs/v2/${key}`, `/${key}`, `/sub/v2/${key}%zz`];
    paths.push(link.slice(url.length), `/callback?code=${oauthCode}`, `/device?user_code=${oauthCode}`);
    async function visitAll() {
      const statuses = [];
      for (const path of paths) statuses.push(await sendFrom('127.0.0.1', path, { referer: link }));
      return statuses[0];
    }
    t.equal(await visitAll(), 200);
    await first.stop();
    t.equal(await visitAll(), 200);
    await second.stop();
    t.equal(await visitAll(), 502);

    const logs = await stopAndReadLogs();
    for (const line of ['GET /sub 200', 'GET /sub 502', 'GET /password 200', 'POST /api/v1/auth/leases/watch 200']) {
      t.match(logs, line);
    }
    for (const secret of [key, new URL(link).searchParams.get('link'), oauthCode]) t.notMatch(logs, secret);
  });
});
