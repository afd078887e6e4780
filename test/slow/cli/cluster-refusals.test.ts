import { chownSync, existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startCluster } from '../../../src/db/cluster/cluster.ts';
import { runCli, temporaryDirectory } from '../../support/cli.ts';

t.test('on Windows the private cluster is refused before anything is made, and DATABASE_URL is named', async (t) => {
  const dataDir = join(temporaryDirectory(t), 'data');
  const restore = t.intercept(process, 'platform', { value: 'win32' }).restore;
  const started = startCluster(dataDir);
  restore();
  await t.rejects(started, /on Windows\. Set DATABASE_URL/);
  t.notOk(existsSync(dataDir));
});

const skip = process.getuid() !== 0 && 'it needs root';
t.test("root does not take over a service's cluster", { skip }, async (t) => {
  const dataDir = temporaryDirectory(t);
  const cluster = join(dataDir, 'postgres');
  mkdirSync(cluster);
  for (const path of [dataDir, cluster]) chownSync(path, 54321, 54321);
  t.match(await runCli(t, ['backup'], { LEASEHOLD_DATA_DIR: dataDir }), { code: 1, stderr: "sudo -u '#54321'" });
  t.equal(statSync(cluster).uid, 54321);
});
