import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, cpSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { writeBackup } from '../../../src/db/backup.ts';
import { startCluster } from '../../../src/db/cluster/cluster.ts';
import { settleTls, withClient } from '../../../src/db/connections/client.ts';
import { Database } from '../../../src/db/database.ts';
import { migrate } from '../../../src/db/migrations/migrate.ts';
import { createLog } from '../../../src/runtime/log.ts';
import { runCli, startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { until } from '../../support/until.ts';

const directory = temporaryDirectory(t);
const file = (name) => join(directory, name);

/** Each is its own authority. */
for (const name of ['localhost', 'stranger', 'certified']) {
  const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=${name}`.split(' ');
  execFileSync('openssl', [...request, '-keyout', file(`${name}.key`), '-out', file(`${name}.crt`)], { stdio: 'pipe' });
}

const probe = createServer().listen(0, '127.0.0.1');
await once(probe, 'listening');
const { port } = probe.address();
await once(probe.close(), 'close');

const cluster = await startCluster(file('data'), { durable: false, settings: { listen_addresses: '127.0.0.1', port } });
t.teardown(cluster.stop);
const socketUrl = cluster.url.replace(':5432/', `:${port}/`);
const sql = async (text) => (await withClient(socketUrl, (client) => client.query(text))).rows;
await migrate(socketUrl, { serviceStopped: false, backup: { directory: '' } });
await sql(`create role plain login superuser; create role encrypted login superuser password 'a b+c';
  create role certified login superuser`);

const at = (user, host, query) => `postgresql://${user}@${host}:${port}/postgres?${query}`;
const IS_ENCRYPTED = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()';

/** Resolves to whether a serving connection is encrypted, once a backup has been made too. */
async function use(t, url) {
  await writeBackup(url, temporaryDirectory(t));
  const db = new Database({ url: await settleTls(url), connections: 1, log: createLog({ write() {} }) });
  return (await db.query(IS_ENCRYPTED).finally(() => db.close()))[0].ssl;
}

t.test('a server without TLS is used unless the URL asks for it', async (t) => {
  for (const query of ['', 'sslmode=allow']) t.equal(await use(t, at('leasehold', 'localhost', query)), false);
  await t.rejects(use(t, at('leasehold', 'localhost', 'sslmode=require')), /does not support SSL/);
});

t.test('the server takes up TLS', async (t) => {
  const data = file('data/postgres');
  const { uid, gid } = statSync(data);
  for (const [from, to] of [
    ['localhost.crt', 'server.crt'],
    ['localhost.key', 'server.key'],
    ['certified.crt', 'clients.crt'],
  ]) {
    cpSync(file(from), join(data, to));
    chownSync(join(data, to), uid, gid);
    chmodSync(join(data, to), 0o600);
  }
  writeFileSync(
    join(data, 'pg_hba.conf'),
    `local all all trust
    host all leasehold all trust
    hostnossl all plain all trust
    hostssl all encrypted all scram-sha-256
    hostssl all certified all cert`,
  );
  for (const setting of ['ssl = on', `ssl_ca_file = 'clients.crt'`]) await sql(`alter system set ${setting}`);
  await sql('select pg_reload_conf()');
  t.ok(await until(async () => (await sql('show ssl'))[0].ssl === 'on'));
});

const root = `sslrootcert=${file('localhost.crt')}`;
const wrongRoot = `sslrootcert=${file('stranger.crt')}`;
const ENCRYPTED = 'encrypted:a%20b%2Bc';

t.test('each sslmode serves and backs up, encrypted where psql would be', async (t) => {
  for (const [user, host, query, encrypted] of [
    ['leasehold', 'localhost', 'sslmode=disable', false],
    ['leasehold', 'localhost', 'sslmode=allow', false],
    [ENCRYPTED, 'localhost', 'sslmode=allow', true],
    ['leasehold', 'localhost', '', true],
    ['plain', 'localhost', 'sslmode=prefer', false],
    [ENCRYPTED, 'localhost', 'sslmode=require&channel_binding=require&options=-c%20work_mem%3D5MB', true],
    ['leasehold', 'localhost', 'sslmode=no-verify&uselibpqcompat=true', true],
    ['leasehold', '127.0.0.1', `sslmode=verify-ca&${root}`, true],
    [
      'certified',
      'localhost',
      `sslmode=verify-full&${root}&sslcert=${file('certified.crt')}&sslkey=${file('certified.key')}`,
      true,
    ],
  ]) {
    t.equal(await use(t, at(user, host, query)), encrypted, `${user} ${query}`);
  }
});

t.test('a server that fails the check which the URL asks for is refused', async (t) => {
  for (const [host, query, message] of [
    ['localhost', `sslmode=require&${wrongRoot}`, /self.signed/],
    ['localhost', `sslmode=verify-ca&${wrongRoot}`, /self.signed/],
    ['localhost', 'sslmode=verify-full', /self.signed/],
    ['localhost', 'sslrootcert=system', /self.signed/],
    ['127.0.0.1', `sslmode=verify-full&${root}`, /does not match/],
    ['localhost', 'sslmode=verify-ca', /needs sslrootcert/],
    ['localhost', `sslmode=require&sslrootcert=${file('none')}`, /none, which does not exist/],
    ['localhost', 'sslmode=required', /must be one of/],
  ]) {
    await t.rejects(
      settleTls(at('leasehold', host, query)).then((url) => withClient(url, async () => {})),
      message,
    );
  }
});

t.test("a backup trusts what the server does: Node's authorities, or psql's root.crt", async (t) => {
  const DATABASE_URL = at('leasehold', 'localhost', 'sslmode=verify-full');
  mkdirSync(file('home/.postgresql'), { recursive: true });
  cpSync(file('localhost.crt'), file('home/.postgresql/root.crt'));
  for (const env of [{ NODE_EXTRA_CA_CERTS: file('localhost.crt') }, { HOME: file('home') }]) {
    t.match(await runCli(t, ['backup'], { DATABASE_URL, ...env }), { code: 0, stdout: /\.dump\n$/ });
  }
});

t.test('every connection of a server is encrypted where the database takes no other', async (t) => {
  const { output } = await startServeProcess(t, { DATABASE_URL: at(ENCRYPTED, 'localhost', '') });
  const listeners = `select from pg_stat_activity where usename = 'encrypted' and application_name like '%wake-ups'`;
  t.equal((await sql(listeners)).length, 1);
  t.notMatch(output.stderr, /warn|error|"level":[45]0/i);
});
