/** A PostgreSQL primary and its synchronous streaming standby, each reached through a Unix socket. */
import { once } from 'node:events';
import { appendFileSync, chmodSync, closeSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { newestPostgres } from '../../../src/db/cluster/binaries.ts';
import { PrivateDirectory } from '../../../src/db/cluster/directory.ts';
import { readPidFile } from '../../../src/db/cluster/postmaster.ts';
import { fakeClock } from '../../support/fake-clock.ts';
import { until } from '../../support/until.ts';
import { PATIENCE_MS } from './program.ts';
import { startProxy } from './proxy.ts';

const SOCKET = '.s.PGSQL.5432';

// A killed process loses nothing that it has handed to the kernel, so syncing to disk would only slow the run.
const SETTINGS = `
  listen_addresses = ''
  fsync = off
  max_connections = 200
  synchronous_standby_names = '*'
  wal_keep_size = 512MB
  wal_retrieve_retry_interval = 100ms
`;

export const urlThrough = ({ port }, database = 'postgres') => `postgresql://leasehold@127.0.0.1:${port}/${database}`;

class Node {
  #binaries = newestPostgres().directory;
  #directory;
  #path;
  #env;
  #child;
  #removed = false;
  #quit = () => this.#child?.kill('SIGQUIT');

  constructor(scope, path, env) {
    this.#env = Object.entries(env).map((setting) => setting.join('='));
    this.#path = path;
    this.#directory = new PrivateDirectory(path);
    this.address = { path: join(this.#directory.path, SOCKET) };
    process.once('exit', this.#quit);
    scope.teardown(() => this.remove());
  }

  #spawn(program, args) {
    if (this.#removed) throw new Error('The node has been removed');
    const log = openSync(`${this.#path}.log`, 'a');
    const command = [join(this.#binaries, program), '-D', this.#directory.childPath, ...args];
    this.#child = this.#directory.spawn('env', [...(program === 'postgres' ? this.#env : []), ...command], log);
    closeSync(log);
    return this.#child;
  }

  get #alive() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  async #run(program, args) {
    const [code] = await once(this.#spawn(program, args), 'exit');
    if (code !== 0) throw new Error(`${program} failed. See ${this.#path}.log`);
  }

  async create() {
    await this.#run('initdb', ['--username=leasehold', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync']);
    appendFileSync(join(this.#path, 'postgresql.conf'), SETTINGS);
  }

  async copyFrom(proxy) {
    const options = ['--checkpoint=fast', '--no-sync', '--no-manifest', '--write-recovery-conf'];
    await this.#run('pg_basebackup', [`--dbname=${urlThrough(proxy)}`, ...options]);
    rmSync(join(this.#path, `${SOCKET}.lock`));
  }

  /** After a crash it refuses to start until the last of the old processes has gone. */
  start() {
    return until(async () => {
      if (!this.#alive) this.#spawn('postgres', ['-k', this.#directory.childPath]);
      await sleep(50);
      const { pid } = await readPidFile(this.#directory);
      return pid === this.#child.pid && (await this.sql('select').catch(() => false));
    }, PATIENCE_MS);
  }

  /** SIGQUIT ends every process at once, with no checkpoint. Unlike SIGKILL it frees the shared memory. */
  async crash(signal = 'SIGQUIT') {
    if (!this.#alive) return;
    this.#child.kill(signal);
    await once(this.#child, 'exit');
  }

  async remove() {
    if (this.#removed) return;
    this.#removed = true;
    await this.crash();
    process.off('exit', this.#quit);
    this.#directory.close();
    rmSync(this.#path, { recursive: true, force: true, maxRetries: 5 });
  }

  async sql(text, values?) {
    const client = new pg.Client({ host: this.#directory.path, user: 'leasehold', database: 'postgres' });
    client.on('error', () => {});
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }
}

/** `proxy` is the address that clients know, and `replication` is the one that the standby knows. */
export async function startPostgres(scope, directory) {
  let nodes = 0;
  // PostgreSQL may run as another user, who must reach its clock's file.
  chmodSync(directory, 0o711);
  const clock = fakeClock(join(directory, 'clock'));
  const newNode = () => new Node(scope, join(directory, `postgres-${++nodes}`), clock.env);
  const pair = {
    primary: newNode(),
    standby: undefined,
    proxy: undefined,
    replication: undefined,
    addStandby,
    failOver,
    stopWaitingForStandby,
    setClock: clock.set,
  };

  async function addStandby() {
    pair.standby = newNode();
    await pair.standby.copyFrom(pair.replication);
    await pair.standby.start();
    await until(
      async () => (await pair.primary.sql(`select from pg_stat_replication where sync_state = 'sync'`)).length,
      PATIENCE_MS,
    );
  }

  /** Until the next failover, the primary acknowledges what its standby may never get. */
  async function stopWaitingForStandby() {
    await pair.primary.sql(`alter system set synchronous_standby_names = ''`);
    await pair.primary.sql('select pg_reload_conf()');
  }

  /** The standby hears nothing for the primary's last moments, and clients reach it before it is promoted. */
  async function failOver(lastMoments = () => sleep(300)) {
    const deaf = [...pair.replication.links];
    for (const link of deaf) link.hang();
    await lastMoments();
    const { primary: old, standby } = pair;
    pair.primary = undefined;
    await old.remove();
    for (const link of deaf) link.cut();
    pair.proxy.target = () => standby.address;
    await sleep(300);
    await standby.sql('select pg_promote(true, $1)', [PATIENCE_MS / 1000]);
    pair.primary = standby;
    pair.proxy.target = () => pair.primary?.address;
    await addStandby();
  }

  await pair.primary.create();
  await pair.primary.start();
  pair.proxy = await startProxy(scope, () => pair.primary?.address);
  pair.replication = await startProxy(scope, () => pair.primary?.address);
  await addStandby();
  return pair;
}
