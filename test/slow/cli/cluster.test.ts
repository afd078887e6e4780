import { spawn, spawnSync } from 'node:child_process';
import { chownSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { joinOrStartCluster, startCluster } from '../../../src/db/cluster/cluster.ts';
import { withClient } from '../../../src/db/connections/client.ts';
import { apiAs } from '../../support/api.ts';
import { CLI, runCli, startServeProcess, temporaryDirectory } from '../../support/cli.ts';
import { device, openShop } from '../../support/licensing.ts';
import { until } from '../../support/until.ts';

const IS_ROOT = process.getuid() === 0;
const NOBODY = { uid: 65534, gid: 65534 };
const modeOf = (path) => statSync(path).mode & 0o777;

t.test('the private cluster', async (t) => {
  // Longer than a socket's path may be, and with what a shell or PostgreSQL's settings would split on.
  const dataDir = join(temporaryDirectory(t), process.platform === 'linux' ? `é, "${'x'.repeat(120)}"` : 'data');
  const env = { LEASEHOLD_DATA_DIR: dataDir };
  const pidFile = join(dataDir, 'postgres/postmaster.pid');
  const postgresPid = () => Number.parseInt(readFileSync(pidFile, 'utf8'), 10);
  let server = await startServeProcess(t, env);
  const token = readFileSync(join(dataDir, 'admin-token'), 'utf8').trim();
  const { customer, authorization_id } = await (await openShop(apiAs(server.url, token))).sell();
  const laptop = () => device(apiAs(server.url, customer.token), authorization_id, 'the-laptop-of-this-test');
  const lease = await laptop().acquire();

  await t.test('greets its first start, and saves a token where the CLI finds it', async (t) => {
    t.match(server.output.stdout, `${server.url}/console`);
    t.match(server.output.stdout, `${server.url}/password?link=`);
    t.notMatch(server.output.stdout + server.output.stderr, token);
    t.equal(modeOf(join(dataDir, 'admin-token')), 0o600);
    t.match(await runCli(t, ['user', 'list'], env), { code: 0, stdout: /usr_admin +admin +admin/ });
  });

  await t.test('syncs to disk, has no TCP, and is closed to other users', async (t) => {
    const cluster = await joinOrStartCluster(dataDir);
    t.teardown(cluster.stop);
    const { rows } = await withClient(cluster.url, (client) =>
      client.query(`select current_setting('fsync') as fsync, current_setting('listen_addresses') as tcp`),
    );
    t.strictSame(rows, [{ fsync: 'on', tcp: '' }]);
    t.same(
      [dataDir, join(dataDir, 'postgres'), join(dataDir, 'postgres/.s.PGSQL.5432')].map(modeOf),
      [0o700, 0o700, 0o700],
    );
    t.not(statSync(pidFile).uid, 0);
  });

  await t.test('refuses a second serve, and carries on', async (t) => {
    t.match(await runCli(t, ['serve'], { ...env, PORT: '0' }), { code: 1, stderr: /^error: .*already running/ });
    t.has(await laptop().tryHeartbeat(lease), { status: 200 });
  });

  await t.test('is started again when it is killed under a running serve', async (t) => {
    process.kill(postgresPid(), 'SIGKILL');
    await server.printed(/being started again/);
    t.has(await until(async () => (await laptop().tryHeartbeat(lease)).data), { generation: 1 });
  });

  for (const [name, victims] of Object.entries({
    serve: () => [server.child.pid],
    'serve and PostgreSQL': () => [server.child.pid, postgresPid()],
  })) {
    for (const pid of victims()) process.kill(pid, 'SIGKILL');
    await server.exited;
    server = await startServeProcess(t, env);
    t.has(await laptop().tryHeartbeat(lease), { data: { generation: 1 } }, `recovers from kill -9 of ${name}`);
  }

  await t.test('stops with serve, which has greeted only once', async (t) => {
    server.child.kill('SIGTERM');
    const { code, stdout } = await server.exited;
    t.equal(code, 0);
    t.notMatch(stdout, 'link=');
    t.notOk(existsSync(pidFile));
  });
});

t.test(
  "a killed server's process id, now another program's, neither stops the start nor gets a signal",
  { skip: process.platform !== 'linux' && 'needs /proc' },
  async (t) => {
    const dataDir = temporaryDirectory(t);
    await (await startCluster(dataDir, { durable: false })).stop();
    const { uid, gid } = statSync(join(dataDir, 'postgres'));
    const bystander = spawn('sleep', ['600'], { uid, gid });
    t.teardown(() => bystander.kill());
    for (const name of ['postmaster.pid', '.s.PGSQL.5432.lock']) {
      writeFileSync(join(dataDir, 'postgres', name), `${bystander.pid}\n`);
      chownSync(join(dataDir, 'postgres', name), uid, gid);
    }
    await (await startCluster(dataDir)).stop();
    t.equal(bystander.signalCode, null);
  },
);

const nobodyCanRun = IS_ROOT && spawnSync(process.execPath, [CLI, '--version'], NOBODY).status === 0;
t.test(
  'an unprivileged user gets a cluster too, and clear words for a directory that is not theirs',
  {
    skip: !nobodyCanRun && 'needs root, and a checkout that others can read',
  },
  async (t) => {
    const [own, foreign] = [temporaryDirectory(t), temporaryDirectory(t)];
    chownSync(own, NOBODY.uid, NOBODY.gid);
    const { url } = await startServeProcess(t, { LEASEHOLD_DATA_DIR: own }, [], NOBODY);
    t.equal((await fetch(`${url}/readyz`)).status, 200);
    await t.rejects(startServeProcess(t, { LEASEHOLD_DATA_DIR: foreign }, [], NOBODY), /EACCES.*LEASEHOLD_DATA_DIR/);
  },
);

t.test('missing binaries, and a directory of another major version, get the command that mends them', async (t) => {
  const home = temporaryDirectory(t);
  writeFileSync(join(home, 'apt-get'), '', { mode: 0o755 });
  const hidePostgres = join(home, 'hide.mjs');
  writeFileSync(
    hidePostgres,
    `import fs from 'node:fs';
     import { syncBuiltinESMExports } from 'node:module';
     const { existsSync } = fs;
     fs.existsSync = (path) => !/(postgresql|usr|libexec|opt)$/.test(path) && existsSync(path);
     syncBuiltinESMExports();`,
  );
  const env = { PATH: home, PORT: '0', LEASEHOLD_DATA_DIR: join(home, 'data') };
  t.match(await runCli(t, ['serve'], { ...env, NODE_OPTIONS: `--import=${pathToFileURL(hidePostgres)}` }), {
    code: 1,
    stderr: /^error: PostgreSQL 15 or newer was not found.*apt-get install .* postgresql\n$/,
  });

  mkdirSync(join(home, 'data/postgres'), { recursive: true });
  writeFileSync(join(home, 'data/postgres/PG_VERSION'), '99\n');
  t.match(await runCli(t, ['serve'], env), { code: 1, stderr: /made by PostgreSQL 99.*install .* postgresql-99\n$/ });
});
