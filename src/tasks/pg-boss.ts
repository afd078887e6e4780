/** The process's one pg-boss. It runs no DDL: the migrator installs its schema, and a queue is only a row. */
import { type ConnectionOptions, type ConstructorOptions, PgBoss, type QueueOptions } from 'pg-boss';
import type { Logger } from 'pino';
import type { Sql } from '../db/sql.ts';

/** How often a process with workers looks for work that a dead one had taken. */
const SUPERVISE_SECONDS = 3;
const HOUR_SECONDS = 3600;

export async function openQueue(url: string, log: Logger, supervise: boolean): Promise<PgBoss> {
  const pool = { connectionString: url, application_name: 'leasehold', max: 4, keepAlive: true, query_timeout: 15_000 };
  const options: ConstructorOptions = {
    ...pool,
    migrate: false,
    // Rebuilding indexes is the one kind of DDL that supervision runs by default.
    reindex: false,
    schedule: false,
    registerInstance: false,
    monitorVacuum: false,
    flowIntervalSeconds: HOUR_SECONDS,
    maintenanceIntervalSeconds: HOUR_SECONDS,
    supervise,
    superviseIntervalSeconds: SUPERVISE_SECONDS,
    monitorIntervalSeconds: SUPERVISE_SECONDS,
  };
  const queue = new PgBoss(options);
  queue.on('error', (err) => log.warn({ err }, 'The job queue met a database fault'));
  return queue.start();
}

/** Makes a pg-boss call part of a transaction. Await the call before the transaction ends. */
export function within(tx: Sql): ConnectionOptions {
  return { db: { executeSql: async (text, values) => ({ rows: await tx.query(text, values) }) } };
}

/** pg-boss's own `createQueue` cannot join a transaction. */
export async function createQueue(tx: Sql, name: string, options: QueueOptions): Promise<void> {
  await tx.query('select pgboss.create_queue($1, $2)', [name, { policy: 'standard', ...options }]);
}
