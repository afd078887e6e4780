/** Backup, restore and recovery. A restore always ends in a recovery, and one that is cut short cannot be served. */
import { checkBackup, restoreBackup, writeBackup } from '../db/backup.ts';
import { replaceCluster } from '../db/cluster/replace.ts';
import { applyAll, excludeService, requireNothingPending, withClient } from '../db/migrations/migrate.ts';
import { planMigrations } from '../db/migrations/plan.ts';
import { type Recovery, raiseFloor } from './floor.ts';

/** Any version's schema will do, since a backup is most wanted when the schema is not the expected one. */
export async function backUp(url: string, directory: string): Promise<string> {
  const { rowCount } = await withClient(url, (client) => client.query(`select where to_regclass('leases') is null`));
  if (rowCount) throw new Error('The database is not set up, so there is nothing to back up.');
  return writeBackup(url, directory);
}

export function recover(url: string, longestTtlSeconds: number): Promise<Recovery> {
  return withClient(url, async (client) => {
    if ((await client.query('select where pg_is_in_recovery()')).rowCount) {
      throw new Error('The database is still a standby. Stop the old primary and promote this one first.');
    }
    await excludeService(client);
    await requireNothingPending(client);
    return raiseFloor(client, longestTtlSeconds);
  });
}

/** A backup from an older Leasehold is migrated on the way. */
export function restore(url: string, file: string, longestTtlSeconds: number): Promise<Recovery> {
  return withClient(url, async (client) => {
    await excludeService(client);
    if (!(await planMigrations(client)).empty) {
      throw new Error('The database is already set up. Set DATABASE_URL to a new, empty one. Nothing was changed.');
    }
    await restoreBackup(url, await checkBackup(file));
    const { pending } = await planMigrations(client);
    if (pending.length > 0) await applyAll(client, pending);
    // A dump holds no statistics.
    await client.query('analyze');
    return raiseFloor(client, longestTtlSeconds);
  });
}

export async function restorePrivateCluster(
  dataDir: string,
  file: string,
  longestTtlSeconds: number,
): Promise<Recovery & { replaced?: string }> {
  const { result, replaced } = await replaceCluster(dataDir, (url) => restore(url, file, longestTtlSeconds));
  return { ...result, replaced };
}
