/**
 * Real Caddy and nginx on the files in docs/examples, serving https://localhost:PORT on loopback in front of `upstreams`.
 * Each resolves to `ca`, the file of a local authority to trust, and to `stopAndReadLogs`.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { findProgram, installAdvice } from '../../src/basics/programs.ts';
import { temporaryDirectory } from './cli.ts';
import { freePort } from './ports.ts';
import { makeCertificate } from './tls.ts';
import { until } from './until.ts';

export const readExample = (name) => readFileSync(join(PACKAGE_ROOT, 'docs/examples', name), 'utf8');

export function requireProgram(name) {
  const program = findProgram(name);
  if (!program) throw new Error(`${name} was not found. ${installAdvice(name)}`);
  return program;
}

async function start(t, name, args, { env = {}, port, ca, logFiles = [] }) {
  const child = spawn(requireProgram(name), args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const [stderr, exited] = [text(child.stderr), once(child, 'close')];
  const stop = () => {
    child.kill('SIGTERM');
    return exited;
  };
  t.teardown(stop);
  await until(async () => {
    if (child.exitCode !== null) throw new Error(await stderr);
    if (!existsSync(ca)) return false;
    const socket = connect({ host: '127.0.0.1', port, servername: 'localhost', ca: readFileSync(ca) });
    return once(socket, 'secureConnect').then(
      () => socket.destroy(),
      () => false,
    );
  });
  async function stopAndReadLogs() {
    await stop();
    return logFiles.map((path) => readFileSync(path, 'utf8')).join('') + (await stderr);
  }
  return { ca, stopAndReadLogs };
}

export async function startCaddy(t, port, upstreams) {
  const home = temporaryDirectory(t);
  // Caddy must ask no public authority, and must leave the machine's trust store and usual ports alone.
  const local = ['local_certs', 'skip_install_trust', 'admin off', 'default_bind 127.0.0.1', 'grace_period 1s'];
  const options = [...local, `https_port ${port}`, `http_port ${await freePort()}`].join('\n');
  const [before, after] = readExample('Caddyfile').split(/^\{$/m);
  if (!after) throw new Error('The Caddyfile has no block of global options.');
  writeFileSync(join(home, 'Caddyfile'), `${before}{\n${options}${after}`);
  const env = {
    HOME: home,
    XDG_DATA_HOME: home,
    LEASEHOLD_DOMAIN: 'localhost',
    LEASEHOLD_UPSTREAM: upstreams.join(' '),
  };
  const ca = join(home, 'caddy/pki/authorities/local/root.crt');
  return start(t, 'caddy', ['run', '--config', join(home, 'Caddyfile')], { env, port, ca });
}

export function startNginx(t, port, upstreams) {
  const prefix = temporaryDirectory(t);
  // Under root the workers run as another user.
  chmodSync(prefix, 0o755);
  const { cert, key } = makeCertificate(t, 'localhost');
  const site = readExample('nginx.conf')
    .replace('server 127.0.0.1:7070;', upstreams.map((upstream) => `server ${upstream};`).join(' '))
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('/etc/ssl/leasehold/fullchain.pem', cert)
    .replace('/etc/ssl/leasehold/key.pem', key)
    .replace('/var/log/nginx/leasehold.log', 'site.log');
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(prefix, 'nginx.conf'),
    `daemon off; pid nginx.pid; error_log error.log notice; events {}
     http { access_log access.log; ${paths.join(' ')}\n${site} }`,
  );
  const logFiles = ['site.log', 'access.log', 'error.log'].map((name) => join(prefix, name));
  return start(t, 'nginx', ['-p', prefix, '-c', 'nginx.conf', '-e', 'error.log'], { port, ca: cert, logFiles });
}
