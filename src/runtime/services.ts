import { setMaxListeners } from 'node:events';
import type { PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { Registry } from 'prom-client';
import { MAX_BATCHES_IN_FLIGHT } from '../db/batcher.ts';
import type { Continuity } from '../db/continuity.ts';
import { Database } from '../db/database.ts';
import type { Settings } from '../settings/settings.ts';
import { startBoss } from '../tasks/pg-boss.ts';
import { openWakeups } from '../wakeups/open.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';

/** What one process shares between its features. */
export interface Services {
  readonly settings: Settings;
  readonly db: Database;
  /** Connections that only group commit uses, so that no other work can keep a heartbeat waiting for one. */
  readonly batchDb: Database;
  /** The same for the batches that submit and dispatch jobs. */
  readonly jobDb: Database;
  readonly continuity: Continuity;
  readonly boss: PgBoss;
  readonly wakeups: Wakeups;
  readonly log: Logger;
  readonly metrics: Registry;
  /** Aborted when the process begins to stop. Long polls end on it. */
  readonly stopping: AbortSignal;
  /** The base of links, with no slash at its end. With `PORT=0` it is known only once the server listens. */
  publicUrl(): string;
}

export interface Setup extends Pick<Services, 'settings' | 'log' | 'publicUrl' | 'continuity'> {
  readonly databaseUrl: string;
  /** Whether this process runs workers, and so supervises pg-boss's queues. */
  readonly workers: boolean;
}

export interface OpenServices {
  readonly services: Services;
  beginToStop(): void;
  close(): Promise<void>;
}

export async function openServices({
  settings,
  log,
  publicUrl,
  continuity,
  databaseUrl: url,
  workers,
}: Setup): Promise<OpenServices> {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const boss = await startBoss(url, log, workers);
  const db = new Database({ url, log, boss, continuity, connections: 10 });
  // Seats, pools, fence checks and locks have a batcher each.
  const batchDb = new Database({
    url,
    log,
    boss,
    continuity,
    connections: 4 * MAX_BATCHES_IN_FLIGHT,
    indexPlans: true,
  });
  const jobDb = new Database({ url, log, boss, continuity, connections: 5, indexPlans: true });
  const wakeups = await openWakeups(settings, db, log);
  return {
    services: {
      settings,
      log,
      publicUrl,
      db,
      batchDb,
      jobDb,
      continuity,
      boss,
      wakeups,
      metrics: new Registry(),
      stopping: stopping.signal,
    },
    beginToStop: () => stopping.abort(),
    async close() {
      await Promise.all([boss.stop(), wakeups.close()]);
      await Promise.all([db.close(), batchDb.close(), jobDb.close()]);
    },
  };
}
