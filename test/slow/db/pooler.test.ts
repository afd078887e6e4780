import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import pg from 'pg';
import t from 'tap';
import { findProgram } from '../../../src/basics/programs.ts';
import { writeBackup } from '../../../src/db/backup.ts';
import { Database } from '../../../src/db/database.ts';
import { createLog } from '../../../src/runtime/log.ts';
import { runCli, temporaryDirectory } from '../../support/cli.ts';
import { migratedDatabase } from '../../support/database.ts';
import { startServer } from '../../support/server.ts';
import { until } from '../../support/until.ts';

/** PgBouncer does not run as root, and another user cannot reach the cluster's socket. */
async function exposeOnPort(t, url) {
  const socketPath = join(decodeURIComponent(new URL(url).hostname), '.s.PGSQL.5432');
  const server = createServer((near) => {
    const far = connect(socketPath).on('error', () => near.destroy());
    near
      .on('error', () => far.destroy())
      .pipe(far)
      .pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  return server.address().port;
}

async function behindPgBouncer(t, settings) {
  const database = await migratedDatabase(t);
  await database.sql(`alter database ${database.name} set synchronous_commit = off; create table notes (level text)`);
  const directory = temporaryDirectory(t);
  chmodSync(directory, 0o777);
  writeFileSync(
    join(directory, 'pgbouncer.ini'),
    `[databases]
    app = host=127.0.0.1 port=${await exposeOnPort(t, database.url)} dbname=${database.name} user=leasehold
    [pgbouncer]
    unix_socket_dir = ${directory}
    auth_type = any
    admin_users = leasehold
    default_pool_size = 50
    ${process.getuid() === 0 ? 'user = nobody' : ''}
    ${settings}`.replace(/^ +/gm, ''),
  );
  const child = spawn(findProgram('pgbouncer'), [join(directory, 'pgbouncer.ini')], { stdio: 'ignore' });
  t.teardown(() => child.kill('SIGKILL') && once(child, 'exit'));
  await until(() => existsSync(join(directory, '.s.PGSQL.6432')));
  const urlOf = (name) => `postgresql://leasehold@${encodeURIComponent(directory)}:6432/${name}`;
  async function open(name) {
    const client = new pg.Client(urlOf(name)).on('error', () => {});
    await client.connect();
    t.teardown(() => client.end());
    return client;
  }
  return { database, url: urlOf('app'), open };
}

t.test('session mode serves and backs up', async (t) => {
  const { database, url } = await behindPgBouncer(t, 'pool_mode = session');
  const { admin } = await startServer(t, { database: { ...database, url } });
  t.has(await admin.post('/admin/users', { name: 'alice', role: 'member' }), { name: 'alice' });
  t.match(await writeBackup(url, temporaryDirectory(t)), /\.dump$/);
});

t.test('the other modes are refused by name, and their sessions are left as they were', async (t) => {
  for (const [settings, command] of [
    ['pool_mode = transaction', ['serve']],
    ['pool_mode = transaction\nserver_round_robin = 1', ['migrate', '--apply']],
    ['pool_mode = statement', ['backup']],
  ]) {
    const { url, open } = await behindPgBouncer(t, settings);
    const others = await Promise.all([open('app'), open('app')]);
    await Promise.all(others.map((other) => other.query('select pg_sleep(0.05)')));
    t.match(await runCli(t, command, { DATABASE_URL: url, PORT: '0' }), { code: 1, stderr: /PgBouncer.*session mode/ });
    for (const other of others) t.match((await other.query('show search_path')).rows, [{ search_path: /public/ }]);
  }
});

t.test('if the mode changes under a running process, no write is acknowledged outside its own session', async (t) => {
  const { database, url, open } = await behindPgBouncer(t, 'pool_mode = session');
  const WRITE = `insert into notes values (current_setting('synchronous_commit'))`;
  const [other, admin] = [await open('app'), await open('pgbouncer')];
  const ways = [(db) => db.query(WRITE), (db) => db.transaction((tx) => tx.query(WRITE))];
  const pools = ways.map(() => new Database({ url, connections: 1, log: createLog({ write() {} }) }));
  t.teardown(() => Promise.all(pools.map((db) => db.close())));
  for (const [index, write] of ways.entries()) await write(pools[index]);

  await admin.query(`set pool_mode = 'transaction'`);
  for (const [index, write] of ways.entries()) {
    for (const interference of ['begin', 'set synchronous_commit = off']) {
      // This hands the session back to the pooler, which gives it to the next client that asks.
      await write(pools[index]);
      await other.query(interference);
      await t.rejects(write(pools[index]), /PgBouncer/);
      await other.query('rollback');
    }
  }
  t.strictSame(await database.sql('select level, count(*)::int from notes group by 1'), [{ level: 'on', count: 6 }]);
});
