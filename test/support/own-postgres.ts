/** A PostgreSQL whose files and clock a test may change. Whichever copy of its files runs has the same address. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { newestPostgres } from '../../src/db/cluster/binaries.ts';
import { PrivateDirectory } from '../../src/db/cluster/directory.ts';
import { withClient } from '../../src/db/connections/client.ts';
import { migrate } from '../../src/db/migrations/migrate.ts';
import { temporaryDirectory } from './cli.ts';
import { fakeClock } from './fake-clock.ts';
import { until } from './until.ts';

export async function startOwnPostgres(t) {
  const home = temporaryDirectory(t);
  // Running anything in it gives the directory to the user that PostgreSQL runs as.
  const directory = new PrivateDirectory(home);
  await once(directory.spawn('true', [], 2), 'exit');
  directory.close();
  const { uid, gid } = statSync(home);
  const options = { uid, gid, cwd: home };
  const program = (name) => join(newestPostgres().directory, name);
  const run = (command, ...args) => promisify(execFile)(command, args, options);
  const url = `postgresql://leasehold@${encodeURIComponent(home)}/postgres`;
  const sql = (text, values?) => withClient(url, async (client) => (await client.query(text, values)).rows);
  const clock = fakeClock(join(home, 'clock'));
  let server;

  const postgres = {
    url,
    sql,
    create: (name) => run(program('initdb'), name, '-Uleasehold', '-Atrust', '-EUTF8', '--locale=C', '--no-sync'),
    async start(name = 'primary') {
      const args = ['-D', name, '-k', home, '--listen_addresses=', '--fsync=off'];
      server = spawn(program('postgres'), args, { ...options, env: clock.env, stdio: 'ignore' });
      await until(() => sql('select').catch(() => false));
    },
    /** SIGQUIT is a crash, and SIGINT a clean shutdown. */
    async stop(signal = 'SIGQUIT') {
      if (server?.kill(signal)) await once(server, 'exit');
    },
    /** A copy of the running server that hears nothing of what follows. */
    baseBackup: (name) => run(program('pg_basebackup'), `-D${name}`, `-d${url}`, '--checkpoint=fast', '--no-sync'),
    /** The stopped server's files become a standby that has all of them. */
    makeStandby: (name) => run('touch', `${name}/standby.signal`),
    upgrade: (from, to) =>
      run(program('pg_upgrade'), '-b', program(''), '-d', from, '-D', to, '-Uleasehold', '--link', '--no-sync'),
    /** Sets how far its clock is ahead of this machine's. */
    setClock: clock.set,
  };
  t.teardown(() => postgres.stop());
  await postgres.create('primary');
  await postgres.start();
  await migrate(url, { serviceStopped: false, backup: { directory: '' } });
  return postgres;
}
