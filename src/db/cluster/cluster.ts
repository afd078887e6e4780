/**
 * The private PostgreSQL cluster: the machine's own binaries, fsync on, and no way in but a Unix socket in a directory
 * that only its owner can enter. It is started again if it dies, and a server left behind by a killed Leasehold is
 * replaced.
 */
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dataPaths } from '../../settings/data-directory.ts';
import { type Binaries, newestPostgres, postgresFor } from './binaries.ts';
import { PrivateDirectory } from './directory.ts';
import { lockDirectory } from './directory-lock.ts';
import { clearEarlierServer, isServing, readPidFile } from './postmaster.ts';

/** How long the processes of an earlier server may take to go. */
const START_TIMEOUT_MS = 20_000;

export interface Cluster {
  readonly url: string;
  stop(): Promise<void>;
}

type PostgresSettings = Readonly<Record<string, string | number>>;

function socketUrl(directory: PrivateDirectory): string {
  return `postgresql://leasehold@${encodeURIComponent(directory.path)}:5432/postgres`;
}

const isAlive = (child: ChildProcess): boolean => child.exitCode === null && child.signalCode === null;

function launch(directory: PrivateDirectory, program: string, args: string[], logPath: string): ChildProcess {
  const log = openSync(logPath, 'a', 0o600);
  const child = directory.spawn(program, ['-D', directory.childPath, ...args], log);
  closeSync(log);
  return child;
}

function failure(what: string, logPath: string): Error {
  const lastLines = readFileSync(logPath, 'utf8').trimEnd().split('\n').slice(-5).join('\n');
  return new Error(`${what}. The end of ${logPath}:\n${lastLines}`);
}

/** The cluster is made under another name, so that a crash never leaves half of one. */
async function create(path: string, logPath: string, durable: boolean): Promise<void> {
  const { directory: binaries } = newestPostgres();
  const draftPath = mkdtempSync(`${path}-new-`);
  const draft = new PrivateDirectory(draftPath);
  const args = ['--username=leasehold', '--auth=trust', '--encoding=UTF8', '--locale=C', '--data-checksums'];
  const [exitCode] = await once(
    launch(draft, join(binaries, 'initdb'), durable ? args : [...args, '--no-sync'], logPath),
    'exit',
  );
  draft.close();
  if (exitCode !== 0) {
    rmSync(draftPath, { recursive: true });
    throw failure('The private PostgreSQL cluster could not be made', logPath);
  }
  renameSync(draftPath, path);
}

/** An eighth of the memory, up to what a million seats need. It is taken only as the data grows to fill it. */
function cacheMegabytes(): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.round(Math.min(Math.max(memory / 8 / 2 ** 20, 128), 1536));
}

async function startServer(
  directory: PrivateDirectory,
  binaries: Binaries,
  logPath: string,
  overrides: PostgresSettings,
): Promise<ChildProcess> {
  const args = Object.entries({
    listen_addresses: '',
    port: 5432,
    unix_socket_directories: `"${directory.childPath}"`,
    unix_socket_permissions: '0700',
    fsync: 'on',
    // On macOS a plain fsync leaves the data in the drive's cache.
    ...(process.platform === 'darwin' && { wal_sync_method: 'fsync_writethrough' }),
    shared_buffers: `${cacheMegabytes()}MB`,
    // The details of an error quote the row, which may hold an activation code.
    log_error_verbosity: 'terse',
    log_checkpoints: 'off',
    ...overrides,
  }).map(([name, value]) => `--${name}=${value}`);

  for (const giveUpAt = performance.now() + START_TIMEOUT_MS; performance.now() < giveUpAt; await sleep(200)) {
    // Before each try, because an orphan that is still starting does not answer yet.
    await clearEarlierServer(directory);
    const server = launch(directory, join(binaries.directory, 'postgres'), args, logPath);
    await once(server, 'spawn');
    for (; isAlive(server); await sleep(10)) {
      const { pid, ready } = await readPidFile(directory);
      if (ready && pid === server.pid) return server;
    }
  }
  throw failure('The private PostgreSQL cluster did not start', logPath);
}

interface ClusterOptions {
  /** Told when the server dies, and when it cannot be started again. */
  readonly onError?: (error: unknown) => void;
  /** False spares the first sync to disk, for a cluster that need not outlive a power cut. Commits still sync. */
  readonly durable?: boolean;
  /** These take the place of the usual ones. */
  readonly settings?: PostgresSettings;
}

export async function startCluster(dataDir: string, options: ClusterOptions = {}): Promise<Cluster> {
  const { onError = (): void => {}, durable = true, settings = {} } = options;
  const path = dataPaths(dataDir).cluster;
  const logPath = `${path}.log`;
  const unlock = await lockDirectory(dataDir);
  try {
    if (!existsSync(path)) await create(path, logPath, durable);
    const binaries = postgresFor(path, Number(readFileSync(join(path, 'PG_VERSION'), 'utf8')));
    const directory = new PrivateDirectory(path);
    let server = await startServer(directory, binaries, logPath, settings);
    let stopping = false;
    // SIGINT is PostgreSQL's fast, clean shutdown.
    const shutDown = (): boolean => server.kill('SIGINT');
    process.once('exit', shutDown);

    const supervised = (async (): Promise<void> => {
      for (;;) {
        if (isAlive(server)) await once(server, 'exit');
        if (stopping) return;
        onError(new Error('The private PostgreSQL cluster stopped, and is being started again'));
        await startServer(directory, binaries, logPath, settings).then((restarted) => (server = restarted), onError);
        if (stopping) shutDown();
      }
    })();

    return {
      url: socketUrl(directory),
      async stop() {
        stopping = true;
        process.off('exit', shutDown);
        shutDown();
        await supervised;
        directory.close();
        await unlock();
      },
    };
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** A cluster in a temporary directory, which is removed when it stops. */
export async function startScratchCluster(settings?: PostgresSettings): Promise<Cluster> {
  const dataDir = mkdtempSync(join(tmpdir(), 'leasehold-'));
  const remove = (): void => rmSync(dataDir, { recursive: true, force: true });
  try {
    const { url, stop } = await startCluster(dataDir, { durable: false, settings });
    return { url, stop: () => stop().then(remove) };
  } catch (error) {
    remove();
    throw error;
  }
}

/** The cluster that a running `serve` keeps in this data directory, if there is one. Its `stop` only lets go of it. */
export async function joinCluster(dataDir: string): Promise<Cluster | undefined> {
  const path = dataPaths(dataDir).cluster;
  if (!existsSync(path)) return undefined;
  const directory = new PrivateDirectory(path);
  if (await isServing(directory)) return { url: socketUrl(directory), stop: async () => directory.close() };
  directory.close();
  return undefined;
}

export async function joinOrStartCluster(dataDir: string): Promise<Cluster> {
  return (await joinCluster(dataDir)) ?? startCluster(dataDir);
}
