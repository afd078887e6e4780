import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { apiAs } from '../support/api.ts';
import { runCli, startServeProcess, temporaryDirectory } from '../support/cli.ts';
import { device, openShop } from '../support/licensing.ts';

t.test('the private cluster is backed up live or stopped, and restored over a broken one', async (t) => {
  const dataDir = temporaryDirectory(t);
  const env = { LEASEHOLD_DATA_DIR: dataDir };
  const run = (...args) => runCli(t, args, env);
  t.match(await run('backup'), { code: 1, stderr: /holds no database/ });
  t.match(await run('recover', '--longest-ttl', '30'), { code: 1, stderr: /from 60 to 600/ });

  const server = await startServeProcess(t, env);
  const admin = apiAs(server.url, readFileSync(join(dataDir, 'admin-token'), 'utf8').trim());
  const { customer, authorization_id } = await (await openShop(admin)).sell();
  const live = (await run('backup')).stdout.trim();
  t.ok(live.startsWith(join(dataDir, 'backups')));
  t.equal(statSync(live).mode & 0o777, 0o600);
  await device(customer, authorization_id).acquire();
  t.match(await run('recover'), { code: 1, stderr: /still connected/ });
  t.match(await run('recover', '--from', live), { code: 1, stderr: /already running/ });
  server.child.kill('SIGTERM');
  await server.exited;

  const elsewhere = temporaryDirectory(t);
  const stopped = (await run('backup', elsewhere)).stdout.trim();
  t.ok(stopped.startsWith(elsewhere));

  const files = readdirSync(dataDir);
  writeFileSync(stopped, readFileSync(stopped).subarray(0, -200));
  t.match(await run('recover', '--from', stopped), { code: 1, stderr: /cannot be read as a backup/ });
  t.same(readdirSync(dataDir), files, 'a file that was cut short changes nothing');

  rmSync(join(dataDir, 'postgres/global/pg_control'));
  const { stdout } = await run('recover', '--from', live);
  const [, kept, heldUntil] = /kept in (.+)\n.*tokens raised.*\n.*before: (.+)\n/.exec(stdout);
  t.ok(statSync(join(kept, 'postgres/PG_VERSION')).isFile());

  const { url } = await startServeProcess(t, env);
  const desktop = device(apiAs(url, customer.token), authorization_id);
  t.has(await desktop.tryAcquire(), { error: 'lease_conflict', retry_after: heldUntil });
  t.match(await run('verify'), { code: 0 });
});

t.test('a data directory that is copied back is recovered, and one that is only started again is not', async (t) => {
  const [dataDir, copy] = [temporaryDirectory(t), temporaryDirectory(t)];
  async function served(work) {
    const { url, child, exited } = await startServeProcess(t, { LEASEHOLD_DATA_DIR: dataDir });
    const result = await work(url);
    child.kill('SIGTERM');
    await exited;
    return result;
  }
  const { customer, authorization_id } = await served(async (url) =>
    (await openShop(apiAs(url, readFileSync(join(dataDir, 'admin-token'), 'utf8').trim()))).sell(),
  );
  const acquire = (url) => device(apiAs(url, customer.token), authorization_id).tryAcquire();
  execFileSync('cp', ['-a', `${dataDir}/.`, copy]);
  t.has(await served(acquire), { status: 200 });
  rmSync(join(dataDir, 'postgres'), { recursive: true });
  execFileSync('cp', ['-a', `${copy}/.`, dataDir]);
  t.has(await served(acquire), { error: 'lease_conflict', reason: 'recovery' });
});
