import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics } from 'prom-client';
import { isRefusal } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { Database } from '../db/database.ts';
import { bearerToken } from '../http/call.ts';
import { overloaded, sendOutcome } from '../http/envelope.ts';
import type { Feature } from '../http/operation.ts';
import { authenticator } from '../identity/callers.ts';
import type { Services } from '../runtime/services.ts';
import { backlogGauges } from './backlog.ts';

type Monitoring = Required<Pick<Feature, 'routes' | 'close'>>;

export function monitoring({ db: { url }, continuity, log, metrics, stopping, settings }: Services): Monitoring {
  // Connections of its own, so that a busy server can still be watched, and is not taken out of service for being busy.
  const db = new Database({ url, log, continuity, connections: 2, indexPlans: true });
  const authenticate = authenticator(settings);

  async function routes(app: FastifyInstance): Promise<void> {
    collectDefaultMetrics({ register: metrics });
    const beforeScrape = backlogGauges(db, metrics);
    app.traffic.publish(metrics);

    app.get('/healthz', async () => ({ status: 'ok' }));

    app.get('/readyz', async (_request, reply) => {
      const rows = await db.query('select 1 where not pg_is_in_recovery()').catch(() => []);
      return rows.length > 0 && !stopping.aborted ? { status: 'ok' } : sendOutcome(reply, overloaded());
    });

    app.get('/metrics', async (request, reply) => {
      const caller = await authenticate(db, hashSecret(bearerToken(request) ?? ''), { scopes: ['admin'] });
      if (isRefusal(caller)) return sendOutcome(reply, caller);
      await beforeScrape();
      return reply.type(metrics.contentType).send(await metrics.metrics());
    });
  }
  return { routes, close: () => db.close() };
}
