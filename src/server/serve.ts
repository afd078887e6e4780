/** Starts a whole server: its database if that is private, the schema check, the listener, the workers and the first admin. */
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { replaceFile } from '../basics/durable-files.ts';
import { isRefusal } from '../basics/refusals.ts';
import { type Cluster, startCluster } from '../db/cluster/cluster.ts';
import { startDailyBackups } from '../db/daily-backups.ts';
import { migrate, requireCurrentSchema } from '../db/migrations/migrate.ts';
import { createPasswordLink } from '../identity/password-links.ts';
import { ADMIN_ID, ADMIN_TOKEN_SCOPES } from '../identity/roles.ts';
import { issueToken } from '../identity/tokens.ts';
import { createAdmin } from '../identity/users.ts';
import type { Services } from '../runtime/services.ts';
import { dataPaths } from '../settings/data-directory.ts';
import type { Settings } from '../settings/settings.ts';
import { type App, buildApp } from './app.ts';
import { listen } from './listen.ts';

interface RunningServer {
  readonly app: App;
  /** Where it listens, which behind a proxy is not its public URL. */
  readonly url: string;
  /** On the first start alone: the one-time link that sets the admin's password. */
  readonly passwordLink: string | undefined;
  stop(): Promise<void>;
}

async function openDatabase({ databaseUrl, dataDir }: Settings, log: Logger): Promise<Cluster> {
  if (databaseUrl) {
    await requireCurrentSchema(databaseUrl);
    return { url: databaseUrl, stop: async () => {} };
  }
  const cluster = await startCluster(dataDir, { onError: (err) => log.error({ err }, 'The database is down') });
  try {
    // The cluster has no other writer, so nobody needs to be asked.
    const report = await migrate(cluster.url, {
      serviceStopped: true,
      backup: { directory: dataPaths(dataDir).backups },
    });
    if (report.backup) log.info({ ...report, integrity: 'ok' }, 'The database was migrated');
    await requireCurrentSchema(cluster.url);
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

function createFirstAdmin({ db, publicUrl }: Services): Promise<string | undefined> {
  return db.transaction(async (tx) => {
    if (!(await createAdmin(tx))) return undefined;
    const link = await createPasswordLink(tx, publicUrl(), ADMIN_ID);
    return isRefusal(link) ? undefined : link.url;
  });
}

/** Leaves what the CLI needs in the data directory. Deleting the token's file gets a new one at the next start. */
async function saveForCli({ db, settings }: Services, url: string, firstStart: boolean): Promise<void> {
  const { adminToken, serverUrl } = dataPaths(settings.dataDir);
  await writeFile(serverUrl, `${url}\n`);
  if (existsSync(adminToken) && !firstStart) return;
  const token = await issueToken(db, { user_id: ADMIN_ID, scopes: [...ADMIN_TOKEN_SCOPES], name: 'data directory' });
  if (isRefusal(token)) throw new Error(`The admin token could not be made (${token.error}).`);
  await replaceFile(adminToken, `${token.access_token}\n`, settings.dataDir);
}

export async function serve(settings: Settings, log: Logger, { workers = true } = {}): Promise<RunningServer> {
  const database = await openDatabase(settings, log);
  let app: App | undefined;
  let stopBackups: (() => Promise<void>) | undefined;
  const stop = async (): Promise<void> => {
    await stopBackups?.();
    await app?.close();
    await database.stop();
  };
  try {
    app = await buildApp({ settings, log, databaseUrl: database.url, workers });
    const url = await listen(app.http, settings, ['HOST', 'PORT']);
    if (workers) app.startWorkers();
    const passwordLink = await createFirstAdmin(app.services);
    if (!settings.databaseUrl) {
      const firstStart = passwordLink !== undefined;
      await saveForCli(app.services, url, firstStart);
      const { dataDir, dailyBackups: kept } = settings;
      const directory = dataPaths(dataDir).backups;
      if (kept > 0)
        stopBackups = startDailyBackups({ url: database.url, directory, kept, log }, app.services.metrics, firstStart);
    }
    return { app, url, passwordLink, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
