/** Starts the real programs, each as its own process with its default settings, and stops them when the suite ends. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { findProgram, installAdvice, type ProgramName } from '../../src/basics/programs.ts';
import { Api } from '../../src/client/api.ts';
import { joinOrStartCluster } from '../../src/db/cluster/cluster.ts';
import type { Bench } from './bench.ts';
import { kilobytes } from './processes.ts';

export const CLI: string = join(PACKAGE_ROOT, 'dist/src/cli/main.js');
export const ADMIN_TOKEN = 'an-admin-token-for-the-benchmark-0123';

export function scratchDirectory(bench: Bench): string {
  const directory = mkdtempSync(join(tmpdir(), 'leasehold-bench-'));
  bench.defer(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function programPath(name: ProgramName): string {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} was not found. ${installAdvice(name)}`);
  return path;
}

/** Resolves once the program has printed `ready`. */
export function launch(
  bench: Bench,
  [program = '', ...args]: string[],
  env: NodeJS.ProcessEnv,
  ready: RegExp,
): Promise<ChildProcess> {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env } });
  const exited = once(child, 'exit');
  bench.defer(() => child.kill() && exited);
  return new Promise((resolve, reject) => {
    let output = '';
    const collect = (chunk: Buffer): void => {
      output = (output + chunk).slice(-4000);
      if (ready.test(output)) resolve(child);
    };
    child.stdout.on('data', collect);
    child.stderr.on('data', collect);
    exited.then(() => reject(new Error(`${program} ended:\n${output}`)), reject);
  });
}

export interface Leasehold {
  readonly url: string;
  readonly port: number;
  readonly pid: number;
  readonly admin: Api;
  /** Give it to another server as DATABASE_URL to have two on one database. */
  readonly databaseUrl: string;
  sql<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** The server process's peak resident memory. Linux only. */
  peakMegabytes(): number;
}

/** With no DATABASE_URL in `env`, the server runs a private cluster. `LEASEHOLD_BENCH_NODE` adds Node flags, such as `--cpu-prof`. */
export async function startLeasehold(
  bench: Bench,
  env: NodeJS.ProcessEnv = {},
  args: string[] = [],
): Promise<Leasehold> {
  const [port, dataDir] = [await freePort(), scratchDirectory(bench)];
  const nodeFlags = process.env.LEASEHOLD_BENCH_NODE?.split(' ') ?? [];
  const { pid = 0 } = await launch(
    bench,
    [process.execPath, ...nodeFlags, CLI, 'serve', ...args],
    { PORT: `${port}`, LEASEHOLD_DATA_DIR: dataDir, LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN, ...env },
    /serving on/,
  );
  const databaseUrl = env.DATABASE_URL ?? (await joinOrStartCluster(dataDir)).url;
  const pool = new pg.Pool({ connectionString: databaseUrl });
  bench.defer(() => pool.end());
  const url = `http://127.0.0.1:${port}`;
  // The OAuth provider is loaded at its first request. Every real server has had one, and carries its weight.
  await (await fetch(`${url}/.well-known/openid-configuration`)).text();
  return {
    url,
    port,
    pid,
    databaseUrl,
    admin: new Api({ url, token: ADMIN_TOKEN }),
    sql: async (text, values) => (await pool.query(text, values)).rows,
    peakMegabytes: () => kilobytes(pid, 'VmHWM') / 1024,
  };
}

export async function startEtcd(bench: Bench): Promise<{ port: number; version: string }> {
  const port = await freePort();
  const [clientUrl, peerUrl] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${await freePort()}`];
  const flags = Object.entries({
    'data-dir': scratchDirectory(bench),
    'listen-client-urls': clientUrl,
    'advertise-client-urls': clientUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  }).map(([name, value]) => `--${name}=${value}`);
  // etcd 3.4 starts on Arm only when it is told that this is meant.
  const env = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
  await launch(bench, [programPath('etcd'), ...flags], env, /serving insecure client requests|serving client traffic/);
  const { etcdserver } = (await (await fetch(`${clientUrl}/version`)).json()) as { etcdserver: string };
  return { port, version: etcdserver };
}

/** Resolves to its REDIS_URL. */
export async function startRedis(bench: Bench): Promise<string> {
  const port = await freePort();
  const flags = ['--port', `${port}`, '--bind', '127.0.0.1', '--save', '', '--dir', scratchDirectory(bench)];
  await launch(bench, [programPath('redis'), ...flags], {}, /Ready to accept/i);
  return `redis://127.0.0.1:${port}`;
}
