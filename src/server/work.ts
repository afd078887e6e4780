/** Starts the workers on the database of a server that runs elsewhere. They serve health and metrics, and no API. */
import { readFile } from 'node:fs/promises';
import type { Logger } from 'pino';
import { startWorkers } from '../../workers/workers.ts';
import { type Cluster, joinCluster } from '../db/cluster/cluster.ts';
import { requireCurrentSchema } from '../db/migrations/migrate.ts';
import { createServer } from '../http/server.ts';
import { monitoring } from '../monitoring/feature.ts';
import { dataPaths } from '../settings/data-directory.ts';
import { httpUrl, type Settings } from '../settings/settings.ts';
import { type Address, listen } from './listen.ts';
import { openWatchedServices } from './services.ts';

interface RunningWorkers {
  /** Where executors are told to report. */
  readonly publicUrl: string;
  /** Where health and metrics are served. */
  readonly url: string;
  stop(): Promise<void>;
}

/** Starting the private cluster here would lock `serve` out of its own data directory. */
async function joinDatabase({ databaseUrl, dataDir }: Settings): Promise<Cluster> {
  if (databaseUrl) return { url: databaseUrl, stop: async () => {} };
  const cluster = await joinCluster(dataDir);
  if (cluster) return cluster;
  throw new Error(
    `No server is running on ${dataDir}. Start "leasehold serve --no-workers" first, or set DATABASE_URL.`,
  );
}

async function findPublicUrl({ publicUrl, databaseUrl, dataDir, host, port }: Settings): Promise<string> {
  if (publicUrl) return publicUrl;
  if (!databaseUrl) return (await readFile(dataPaths(dataDir).serverUrl, 'utf8')).trim();
  if (port === 0)
    throw new Error('With PORT=0, set LEASEHOLD_PUBLIC_URL to the address at which executors reach the server.');
  return httpUrl(host, port);
}

export async function work(settings: Settings, log: Logger, address: Address): Promise<RunningWorkers> {
  const database = await joinDatabase(settings);
  let close = async (): Promise<void> => {};
  let drain: (() => Promise<unknown>) | undefined;
  const stop = (): Promise<void> => close().finally(database.stop);
  try {
    const publicUrl = await findPublicUrl(settings);
    await requireCurrentSchema(database.url);
    const open = await openWatchedServices({
      settings,
      log,
      databaseUrl: database.url,
      workers: true,
      publicUrl: () => publicUrl,
    });
    const http = createServer(log, settings.trustedProxies);
    const monitor = monitoring(open.services);
    close = async () => {
      open.beginToStop();
      await drain?.();
      await http.close();
      await monitor.close();
      await open.close();
    };
    await http.register(monitor.routes);
    const url = await listen(http, address, ['--host', '--port']);
    drain = startWorkers(open.services);
    return { publicUrl, url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
