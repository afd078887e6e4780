import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { syncDirectory } from '../../basics/durable-files.ts';
import { dataPaths } from '../../settings/data-directory.ts';
import { datedName } from '../backup.ts';
import { startCluster } from './cluster.ts';
import { PrivateDirectory } from './directory.ts';
import { lockDirectory } from './directory-lock.ts';
import { clearEarlierServer, isServing } from './postmaster.ts';

const STOP_MS = 60_000;

async function stopOrphan(path: string): Promise<void> {
  const directory = new PrivateDirectory(path);
  try {
    await clearEarlierServer(directory);
    for (const giveUpAt = performance.now() + STOP_MS; await isServing(directory); await sleep(50)) {
      if (performance.now() > giveUpAt) throw new Error(`The PostgreSQL server on ${path} did not stop.`);
    }
  } finally {
    directory.close();
  }
}

/**
 * Makes a new private cluster, has `fill` fill it, and only then puts it in place. The old one need not be able to start.
 * It is kept, in a data directory of its own whose path is returned as `replaced`.
 */
export async function replaceCluster<Result>(
  dataDir: string,
  fill: (url: string) => Promise<Result>,
): Promise<{ result: Result; replaced?: string }> {
  const { cluster, adminToken } = dataPaths(dataDir);
  const unlock = await lockDirectory(dataDir);
  let draft: string | undefined;
  try {
    const replaced = existsSync(cluster) ? join(dataDir, datedName('replaced')) : undefined;
    if (replaced) await stopOrphan(cluster);
    draft = await mkdtemp(join(dataDir, 'restoring-'));
    const fresh = await startCluster(draft);
    const result = await fill(fresh.url).finally(fresh.stop);

    // The new cluster may not know this token. The next start makes another.
    await rm(adminToken, { force: true });
    if (replaced) {
      await mkdir(replaced, { mode: 0o700 });
      await rename(cluster, dataPaths(replaced).cluster);
    }
    await rename(dataPaths(draft).cluster, cluster);
    // A power cut must not bring the old cluster back once the new one has served.
    await syncDirectory(dataDir);
    return { result, replaced };
  } finally {
    if (draft) await rm(draft, { recursive: true, force: true });
    await unlock();
  }
}
