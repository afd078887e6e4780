/** Assembles the server from its features. It does not listen. */

import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { startWorkers } from '../../workers/workers.ts';
import { openFeatures } from '../api/features.ts';
import * as SHARED_SCHEMAS from '../api/shared-schemas.ts';
import { webConsole } from '../console/feature.ts';
import { mountApi } from '../http/api.ts';
import { serveApiDocs } from '../http/openapi.ts';
import type { Feature, Operation } from '../http/operation.ts';
import { createServer } from '../http/server.ts';
import { Shares } from '../http/shares.ts';
import { authenticator, tokenScreen } from '../identity/callers.ts';
import { monitoring } from '../monitoring/feature.ts';
import type { OpenServices, Services, Setup } from '../runtime/services.ts';
import { httpUrl } from '../settings/settings.ts';
import { stream } from '../stream/feature.ts';
import { openWatchedServices } from './services.ts';

export interface App {
  readonly http: FastifyInstance;
  readonly services: Services;
  readonly operations: readonly Operation[];
  /** Call it once the server listens, since workers hand out its URL. */
  startWorkers(): void;
  /** Ends long polls, finishes the requests in flight and closes every connection. */
  close(): Promise<void>;
}

export async function buildApp(setup: Omit<Setup, 'publicUrl' | 'continuity'>): Promise<App> {
  const { settings, log } = setup;
  const http = createServer(log, settings.trustedProxies);
  // Each proof names this address, so it is worked out once.
  let ownUrl = httpUrl(settings.host, settings.port);
  http.server.once('listening', () => {
    ownUrl = httpUrl(settings.host, (http.server.address() as AddressInfo).port);
  });
  const publicUrl = (): string => settings.publicUrl ?? ownUrl;
  const open = await openWatchedServices({ ...setup, publicUrl });
  return assemble(http, open).catch(async (error) => {
    // Connections and timers that stayed open would keep the process alive.
    open.beginToStop();
    await open.close();
    throw error;
  });
}

async function assemble(http: FastifyInstance, { services, beginToStop, close }: OpenServices): Promise<App> {
  const api = await openFeatures(services);
  const operations = api.flatMap((feature: Feature) => feature.operations ?? []);
  const features: Feature[] = [monitoring(services), ...api, webConsole(services, operations, http.traffic)];
  const shares = new Shares(tokenScreen(services.batchDb, services.settings));
  const callServices = {
    db: services.db,
    shares,
    stopping: services.stopping,
    authenticate: authenticator(services.settings),
  };

  features.push(stream(services, callServices, operations));

  await serveApiDocs(http, services.publicUrl, SHARED_SCHEMAS);
  await mountApi(http, callServices, operations);
  for (const { routes } of features) if (routes) await http.register(routes);

  let drainWorkers: (() => Promise<unknown>) | undefined;
  return {
    http,
    services,
    operations,
    startWorkers() {
      drainWorkers = startWorkers(services);
    },
    async close() {
      beginToStop();
      await Promise.all([http.close(), drainWorkers?.()]);
      await Promise.all(features.map((feature) => feature.close?.()));
      await close();
    },
  };
}
