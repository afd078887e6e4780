/** A standby gateway: assembly, the listener and the work in the background. Nothing here may load database code. */
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import Fastify from 'fastify';
import type { Logger } from 'pino';
import { httpUrl } from '../../settings/settings.ts';
import { Backlog } from './backlog.ts';
import { type Activity, Health } from './health.ts';
import { type GatewayParts, sendRefusal, serveGateway } from './routes.ts';
import type { GatewaySettings } from './settings.ts';
import { Snapshot } from './snapshot.ts';
import { StateDirectory } from './state-directory.ts';
import { Upstream } from './upstream.ts';

const SEND_INTERVAL_MS = 1000;
const RETRY_MS = 2000;
const RECEIVE_REQUEST_MS = 30_000;
/** When stopping, a fetch in flight gets its wait for the main server, and this much to be saved and answered. */
const DRAIN_MARGIN_MS = 2000;

interface RunningGateway {
  readonly url: string;
  /** Finishes the fetches in flight. The backlog stays on disk for the next start. */
  stop(): Promise<void>;
}

async function openParts(settings: GatewaySettings, log: Logger, stopping: AbortSignal): Promise<GatewayParts> {
  const state = new StateDirectory(settings.stateDirectory);
  await state.prepare().catch((error) => {
    throw new Error(`LEASEHOLD_GATEWAY_DIR must be a directory that can be written to (${error.message}).`);
  });
  const snapshot = new Snapshot(state);
  await snapshot.load().catch((err) => {
    if (err.code !== 'ENOENT') log.warn({ err }, 'The saved snapshot cannot be read');
  });
  const backlog = await Backlog.load(state);
  return {
    state,
    snapshot,
    backlog,
    upstream: new Upstream(settings, stopping),
    health: new Health(log, stopping),
  };
}

export async function startGateway(settings: GatewaySettings, log: Logger): Promise<RunningGateway> {
  const { host, port, trustedProxies, snapshotIntervalMs } = settings;
  const stopping = new AbortController();
  const { signal } = stopping;
  const parts = await openParts(settings, log, signal);
  const { snapshot, backlog, upstream, health } = parts;

  // Fastify gets no logger, since its own messages quote URLs and so keys.
  const app = Fastify({
    trustProxy: trustedProxies.length > 0 && trustedProxies,
    requestTimeout: RECEIVE_REQUEST_MS,
    return503OnClosing: false,
    frameworkErrors: (_error, _request, reply) => void sendRefusal(reply, 'subscription_not_found'),
  });
  app.addHook('onSend', async (_request, reply) => {
    if (signal.aborted) reply.header('connection', 'close');
  });
  serveGateway(app, parts);
  await app.listen({ host, port }).catch((error) => {
    throw new Error(`Cannot listen on ${host}:${port} (${error.code}). Check HOST and PORT.`);
  });

  async function repeat(activity: Activity, intervalMs: number, work: () => Promise<void>): Promise<void> {
    while (!signal.aborted) {
      const done = await health.run(activity, work);
      await sleep(done ? intervalMs : RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }
  const background = [
    repeat('snapshot', snapshotIntervalMs, () => snapshot.refresh(upstream)),
    repeat('sending', SEND_INTERVAL_MS, () => backlog.send(upstream, log)),
  ];

  return {
    url: httpUrl(host, (app.server.address() as AddressInfo).port),
    async stop() {
      stopping.abort();
      const giveUp = setTimeout(() => app.server.closeAllConnections(), settings.timeoutMs + DRAIN_MARGIN_MS);
      await Promise.all([app.close(), ...background]).finally(() => clearTimeout(giveUp));
    },
  };
}
