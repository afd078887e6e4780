import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startCluster } from '../../../src/db/cluster/cluster.ts';
import { runCli, temporaryDirectory } from '../../support/cli.ts';

t.test('work does not start the cluster of a server that died, which would lock the next server out', async (t) => {
  const dataDir = temporaryDirectory(t);
  await (await startCluster(dataDir, { durable: false })).stop();
  writeFileSync(join(dataDir, 'postgres/postmaster.pid'), `${process.pid}\n`);
  t.match(await runCli(t, ['work'], { LEASEHOLD_DATA_DIR: dataDir }), { code: 1, stderr: /serve --no-workers/ });
});
