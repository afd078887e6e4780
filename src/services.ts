import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Database } from './db/database.ts';
import type { Settings } from './settings.ts';
import type { Wakeups } from './wakeups/wakeups.ts';

/** What one process shares between its features. */
export interface Services {
  readonly settings: Settings;
  readonly db: Database;
  /** Connections that only group commit uses, so that no other work can keep a heartbeat waiting for one. */
  readonly batchDb: Database;
  readonly wakeups: Wakeups;
  readonly log: Logger;
  readonly metrics: Registry;
  /** Aborted when the process begins to stop. Long polls end on it. */
  readonly stopping: AbortSignal;
  /** The base of links, with no slash at its end. With `PORT=0` it is known only once the server listens. */
  publicUrl(): string;
}
