import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import t from 'tap';
import { runCli, startCli } from '../support/cli.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';
import { makeCertificate } from '../support/tls.ts';

const { url } = await startServer(t, { workers: false });
const join = (socket, port) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  return server.address().port;
}

const { cert, key } = makeCertificate(t, 'localhost');
let secureConnections = 0;
const securePort = await listen(
  createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, (socket) => {
    secureConnections++;
    join(socket, new URL(url).port);
  }),
);

let tunnels = 0;
const proxyPort = await listen(
  createServer().on('connect', ({ headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('ada:a@b')}`) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    tunnels++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    join(socket, securePort);
  }),
);

const proxy = `ada:a%40b@127.0.0.1:${proxyPort}`;
const secure = {
  LEASEHOLD_URL: `https://localhost:${securePort}`,
  LEASEHOLD_TOKEN: ADMIN_TOKEN,
  NODE_EXTRA_CA_CERTS: cert,
};

t.beforeEach(() => {
  [secureConnections, tunnels] = [0, 0];
});

t.test('every connection of a call, a lock and a sign-in goes through HTTPS_PROXY', async (t) => {
  const env = { ...secure, HTTPS_PROXY: `http://${proxy}` };
  t.match(await runCli(t, ['whoami'], { ...secure, https_proxy: proxy }), { code: 0, stdout: 'admin' });
  t.match(await runCli(t, ['lock', 'deploy', '--', 'echo', 'held'], env), { code: 0, stdout: 'held' });
  await startCli(t, ['login'], env).printed(/shows the code/);
  t.ok(tunnels >= 3);
  t.equal(secureConnections, tunnels);
});

t.test('a host in NO_PROXY, and any plain HTTP address, is reached directly', async (t) => {
  const env = { ...secure, HTTPS_PROXY: proxy, HTTP_PROXY: proxy };
  t.match(await runCli(t, ['whoami'], { ...env, NO_PROXY: 'example.com, localhost' }), { code: 0 });
  t.match(await runCli(t, ['whoami'], { ...env, LEASEHOLD_URL: url }), { code: 0 });
  t.equal(tunnels, 0);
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
    createServer((request, response) => response.writeHead(308, { location: moved + request.url }).end()),
  );
  for (const command of ['whoami', 'login']) {
    const { code, stderr } = await runCli(t, [command], { ...secure, LEASEHOLD_URL: `http://127.0.0.1:${port}` });
    t.equal(code, 1);
    t.match(stderr, `http://127.0.0.1:${port} redirects to ${moved}/`);
  }
  t.equal(secureConnections, 0);
});
