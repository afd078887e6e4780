/** The WebSocket at /api/v1/stream. Opening one grants nothing: each call's token is checked in its own transaction. */
import type { FastifyInstance } from 'fastify';
import { Gauge } from 'prom-client';
import { type RawData, type WebSocket, WebSocketServer } from 'ws';
import { invalid, isRefusal } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { bearerToken, type CallServices } from '../http/call.ts';
import { overloaded, sendOutcome } from '../http/envelope.ts';
import type { Feature, Operation } from '../http/operation.ts';
import { BODY_LIMIT_BYTES } from '../http/server.ts';
import { sourceAddress } from '../http/source.ts';
import { STREAM_URL, UpgradableRequest } from '../http/upgrades.ts';
import type { Services } from '../runtime/services.ts';
import { Connection } from './connection.ts';
import { streamRoutes } from './routes.ts';

const CHECK_PEERS_SECONDS = 5;
const NO_BYTES = Buffer.alloc(0);
const NOT_A_WEBSOCKET = invalid('Open this address as a WebSocket. A proxy must pass on Upgrade and Connection.');

export function stream({ log, metrics }: Services, calls: CallServices, operations: readonly Operation[]): Feature {
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: BODY_LIMIT_BYTES });
  const connections = new Map<WebSocket, Connection>();
  const gauge: Gauge = new Gauge({
    name: 'leasehold_streams',
    help: 'Open streams. Their calls count as requests, under the same routes',
    registers: [metrics],
    collect: () => gauge.set(connections.size),
  });
  const checks = setInterval(() => {
    for (const connection of connections.values()) connection.checkPeer(CHECK_PEERS_SECONDS);
  }, CHECK_PEERS_SECONDS * 1000).unref();
  calls.stopping.addEventListener('abort', () => {
    clearInterval(checks);
    for (const connection of connections.values()) connection.endWaits();
  });

  // All streams share these listeners. One made for each would keep the request that opened it in memory.
  function onMessage(this: WebSocket, data: RawData): void {
    connections.get(this)?.receive(data);
  }
  function onEnd(this: WebSocket): void {
    connections.get(this)?.endWaits();
    connections.delete(this);
  }

  async function routes(app: FastifyInstance): Promise<void> {
    const services = { ...calls, routes: streamRoutes(operations), traffic: app.traffic, log };
    app.get(STREAM_URL, async (request, reply) => {
      const { raw } = request;
      const token = bearerToken(request) ?? '';
      const peer = { token, tokenHash: hashSecret(token), address: sourceAddress(request) };
      const caller = await calls.shares.screen({ tokenHash: peer.tokenHash, access: { scopes: [] } });
      if (isRefusal(caller)) return sendOutcome(reply, caller);
      if (!(raw instanceof UpgradableRequest && raw.upgrade)) return sendOutcome(reply, NOT_A_WEBSOCKET);
      if (calls.stopping.aborted) return sendOutcome(reply, overloaded());

      reply.hijack().raw.detachSocket(raw.socket);
      server.handleUpgrade(raw, raw.socket, NO_BYTES, (webSocket) => {
        connections.set(webSocket, new Connection(services, webSocket, raw.socket, peer));
        webSocket.on('message', onMessage).on('error', onEnd).on('close', onEnd);
      });
    });
  }
  return { routes };
}
