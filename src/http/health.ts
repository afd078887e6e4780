import type { FastifyInstance } from 'fastify';
import type { Registry } from 'prom-client';
import { isRefusal } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { bearerToken, type CallServices } from './call.ts';
import { overloaded, sendOutcome } from './envelope.ts';

export function serveHealth(
  app: FastifyInstance,
  { db, stopping, authenticate }: CallServices,
  metrics: Registry,
  beforeScrape: () => Promise<void>,
): void {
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
