/** Assembly: the one place that knows every feature. It does not listen. */
import { setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { beds } from './beds/feature.ts';
import { Database } from './db/database.ts';
import { mountApi } from './http/api.ts';
import { serveHealth } from './http/health.ts';
import { serveApiDocs } from './http/openapi.ts';
import type { Feature, Operation } from './http/operation.ts';
import { createServer } from './http/server.ts';
import { Callers } from './identity/callers.ts';
import { identity } from './identity/feature.ts';
import { licensing } from './licensing/feature.ts';
import { reservations } from './reservations/feature.ts';
import type { Services } from './services.ts';
import { httpUrl, type Settings } from './settings.ts';
import { subscriptions } from './subscriptions/feature.ts';
import { openWakeups } from './wakeups/open.ts';

export interface App {
  readonly http: FastifyInstance;
  readonly services: Services;
  readonly operations: readonly Operation[];
  /** Ends long polls, finishes the requests in flight and closes every connection. */
  close(): Promise<void>;
}

export async function buildApp(settings: Settings, databaseUrl: string, log: Logger): Promise<App> {
  const http = createServer(log, settings.trustedProxies);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const db = new Database({ url: databaseUrl, log, connections: 10 });
  const services: Services = {
    settings,
    log,
    db,
    batchDb: new Database({ url: databaseUrl, log, connections: 2, indexPlansOnly: true }),
    wakeups: await openWakeups(settings, db, log),
    metrics: new Registry(),
    stopping: stopping.signal,
    publicUrl: () =>
      settings.publicUrl ??
      httpUrl(settings.host, (http.server.address() as AddressInfo | null)?.port ?? settings.port),
  };
  collectDefaultMetrics({ register: services.metrics });

  const callers = new Callers(settings.adminToken);
  const features: Feature[] = [
    await identity(services),
    licensing(services, callers),
    await reservations(services),
    await beds(services),
    await subscriptions(services),
  ];
  const operations = features.flatMap((feature) => feature.operations ?? []);
  const gate = { db: services.db, stopping: stopping.signal, authenticate: callers.authenticate };

  await serveApiDocs(http);
  serveHealth(http, gate, services.metrics);
  await mountApi(http, gate, operations);
  for (const { routes } of features) if (routes) await http.register(routes);

  return {
    http,
    services,
    operations,
    async close() {
      stopping.abort();
      await http.close();
      await Promise.all(features.map((feature) => feature.close?.()));
      await services.wakeups.close();
      await Promise.all([services.db.close(), services.batchDb.close()]);
    },
  };
}
