import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { makeCertificate } from './tls.ts';

const join = (socket, port) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});

export async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  return server.address().port;
}

/** TLS in front of the server at `url`, and a proxy with a password that leads only there. */
export async function startHttpsProxy(t, url) {
  const { cert, key } = makeCertificate(t, 'localhost');
  const seen = { secureConnections: 0, tunnels: 0 };
  const securePort = await listen(
    t,
    createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, (socket) => {
      seen.secureConnections++;
      join(socket, new URL(url).port);
    }),
  );
  const proxyPort = await listen(
    t,
    createServer().on('connect', ({ headers }, socket) => {
      if (headers['proxy-authorization'] !== `Basic ${btoa('ada:a@b')}`) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
      seen.tunnels++;
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      join(socket, securePort);
    }),
  );
  return { cert, securePort, proxyPort, proxy: `ada:a%40b@127.0.0.1:${proxyPort}`, seen };
}
