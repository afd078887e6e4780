import { Database } from '../db/database.ts';
import { serveHealth } from '../http/health.ts';
import type { Feature } from '../http/operation.ts';
import type { Callers } from '../identity/callers.ts';
import type { Services } from '../runtime/services.ts';
import { backlogGauges } from './backlog.ts';

export function monitoring({ db: { url }, log, metrics, stopping }: Services, { authenticate }: Callers): Feature {
  // Connections of its own, so that a busy server can still be watched, and is not taken out of service for being busy.
  const db = new Database({ url, log, connections: 2, indexPlans: true });
  return {
    routes: async (app) => serveHealth(app, { db, stopping, authenticate }, metrics, backlogGauges(db, metrics)),
    close: () => db.close(),
  };
}
