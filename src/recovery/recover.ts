/** Restore and recovery by command. A restore always ends in a recovery, and one that is cut short cannot be served. */
import { pino } from 'pino';
import { checkBackup, restoreBackup } from '../db/backup.ts';
import { replaceCluster } from '../db/cluster/replace.ts';
import { settleTls, withClient } from '../db/connections/client.ts';
import { applyAll, excludeService, requireNothingPending } from '../db/migrations/migrate.ts';
import { planMigrations } from '../db/migrations/plan.ts';
import { SCHEMA } from '../db/schemas.ts';
import type { Settings } from '../settings/settings.ts';
import type { Incident } from './incidents.ts';
import { ContinuityWatch } from './watch.ts';

/** `ttlSeconds` is for a server whose TTL is longer than those on record. */
export async function recover(url: string, settings: Settings, ttlSeconds = 0): Promise<Incident> {
  await withClient(url, async (client) => {
    if ((await client.query('select where pg_is_in_recovery()')).rowCount) {
      throw new Error('The database is still a standby. Stop the old primary and promote this one first.');
    }
    await excludeService(client);
    await requireNothingPending(client);
  });
  const incidents = await new ContinuityWatch(await settleTls(url), settings, pino({ enabled: false })).recover({
    ttlSeconds,
  });
  return incidents.at(-1) as Incident;
}

/** A backup from an older Leasehold is migrated on the way. */
export async function restore(url: string, file: string, settings: Settings, ttlSeconds?: number): Promise<Incident> {
  await withClient(url, async (client) => {
    await excludeService(client);
    if (!(await planMigrations(client)).empty) {
      throw new Error(
        'The database is already set up. Set DATABASE_URL to one without Leasehold. Nothing was changed.',
      );
    }
    await restoreBackup(url, await checkBackup(file));
    const { pending } = await planMigrations(client);
    if (pending.length > 0) await applyAll(client, pending);
    // A dump holds no statistics.
    const { rows } = await client.query(
      `select string_agg(quote_ident(tablename), ', ') as tables from pg_tables where schemaname = '${SCHEMA}'`,
    );
    await client.query(`analyze ${rows[0].tables}; select pg_advisory_unlock_all()`);
  });
  return recover(url, settings, ttlSeconds);
}

export async function restorePrivateCluster(
  file: string,
  settings: Settings,
  ttlSeconds?: number,
): Promise<Incident & { replaced?: string }> {
  const { result, replaced } = await replaceCluster(settings.dataDir, (url) =>
    restore(url, file, settings, ttlSeconds),
  );
  return { ...result, replaced };
}
