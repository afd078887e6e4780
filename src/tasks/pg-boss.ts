/** The process's one pg-boss. It runs no DDL: `migrate` installs its schema, and a queue is only a row. */

import type pg from 'pg';
import { type ConstructorOptions, PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { SESSION_SETTINGS } from '../db/connections/session.ts';
import { driverConfig } from '../db/connections/tls.ts';
import { BOSS_SCHEMA } from '../db/schemas.ts';

/** How often a process with workers counts each queue's tasks, and takes back those of a dead worker. */
export const SUPERVISE_SECONDS = 3;
/** A task comes back when its worker has sent no heartbeat for this long. It is the least that pg-boss allows. */
export const HEARTBEAT_SECONDS = 10;
const HOUR_SECONDS = 3600;
const NO_LIMIT = 2 ** 31 - 1;

/** Attempts are counted on the job's or the delivery's own row, so pg-boss must never give a task up. */
export const QUEUE_OPTIONS = {
  notify: true,
  heartbeatSeconds: HEARTBEAT_SECONDS,
  retryDelay: 1,
  retryLimit: NO_LIMIT,
  retentionSeconds: NO_LIMIT,
};

export async function startBoss(url: string, log: Logger, workers: boolean): Promise<PgBoss> {
  const pool = {
    ...driverConfig(url),
    application_name: 'leasehold',
    max: 4,
    keepAlive: true,
    query_timeout: 15_000,
    // pg-boss takes `onConnect` for itself.
    verify(client: pg.PoolClient, done: (error?: Error) => void) {
      // The statement reports a lost connection. Without a listener it would also end the process.
      client.on('error', () => {});
      client.query(SESSION_SETTINGS).then(() => done(), done);
    },
  };
  const options: ConstructorOptions = {
    ...pool,
    schema: BOSS_SCHEMA,
    migrate: false,
    // Rebuilding indexes is the one kind of DDL that supervision runs by default.
    reindex: false,
    schedule: false,
    registerInstance: false,
    // Left on, it may stop counting the queues' tasks for minutes, and dispatch depends on those counts.
    monitorVacuum: false,
    openTelemetry: { enabled: false },
    flowIntervalSeconds: HOUR_SECONDS,
    maintenanceIntervalSeconds: HOUR_SECONDS,
    useListenNotify: workers,
    supervise: workers,
    superviseIntervalSeconds: SUPERVISE_SECONDS,
    monitorIntervalSeconds: SUPERVISE_SECONDS,
  };
  const boss = new PgBoss(options);
  boss.on('error', (err) => log.warn({ err }, 'The job queue met a database fault'));
  await boss.start();
  return boss;
}
