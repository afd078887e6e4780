import { createServer } from 'node:http';
import t from 'tap';
import { runCli, startCli } from '../../support/cli.ts';
import { listen, startHttpsProxy } from '../../support/https-proxy.ts';
import { ADMIN_TOKEN, startServer } from '../../support/server.ts';

const { url } = await startServer(t, { workers: false });
const { cert, securePort, proxyPort, proxy, seen } = await startHttpsProxy(t, url);
const secure = {
  LEASEHOLD_URL: `https://localhost:${securePort}`,
  LEASEHOLD_TOKEN: ADMIN_TOKEN,
  NODE_EXTRA_CA_CERTS: cert,
};

t.beforeEach(() => {
  [seen.secureConnections, seen.tunnels] = [0, 0];
});

t.test('every connection of a call, a lock and a sign-in goes through HTTPS_PROXY', async (t) => {
  const env = { ...secure, HTTPS_PROXY: `http://${proxy}` };
  t.match(await runCli(t, ['whoami'], { ...secure, https_proxy: proxy }), { code: 0, stdout: 'admin' });
  t.match(await runCli(t, ['lock', 'deploy', '--', 'echo', 'held'], env), { code: 0, stdout: 'held' });
  await startCli(t, ['login'], env).printed(/shows the code/);
  t.ok(seen.tunnels >= 3);
  t.equal(seen.secureConnections, seen.tunnels);
});

t.test('a host in NO_PROXY, and any plain HTTP address, is reached directly', async (t) => {
  const env = { ...secure, HTTPS_PROXY: proxy, HTTP_PROXY: proxy };
  t.match(await runCli(t, ['whoami'], { ...env, NO_PROXY: 'example.com, localhost' }), { code: 0 });
  t.match(await runCli(t, ['whoami'], { ...env, LEASEHOLD_URL: url }), { code: 0 });
  t.equal(seen.tunnels, 0);
});

t.test('a bad proxy or certificate is named as the cause, and no password is shown', async (t) => {
  const whoami = async (env) => (await runCli(t, ['whoami'], { ...secure, ...env })).stderr;
  t.match(
    await whoami({ HTTPS_PROXY: `127.0.0.1:${proxyPort}` }),
    /could not be reached.*\ncause: Proxy response \(407\)/,
  );
  t.match(await whoami({ HTTPS_PROXY: `socks5://${proxy}` }), /^error: HTTPS_PROXY must be [^@]*$/);
  t.match(await whoami({ NODE_EXTRA_CA_CERTS: '' }), /cause: self-signed certificate/);
});

t.test('a redirect is explained and not followed', async (t) => {
  const moved = `https://localhost:${securePort}`;
  const port = await listen(
    t,
    createServer((request, response) => response.writeHead(308, { location: moved + request.url }).end()),
  );
  for (const command of ['whoami', 'login']) {
    const { code, stderr } = await runCli(t, [command], { ...secure, LEASEHOLD_URL: `http://127.0.0.1:${port}` });
    t.equal(code, 1);
    t.match(stderr, `http://127.0.0.1:${port} redirects to ${moved}/`);
  }
  t.equal(seen.secureConnections, 0);
});
