/**
 * Decides, before a body is read, whether a request starts now, waits for a later turn or is refused.
 *
 * The promise: whatever else floods the server, heartbeats and token refreshes do not queue behind it. That ends at
 * a flood of those very routes, since a token is not checked until its request is served.
 */
import type { Server } from 'node:http';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Overloaded } from '../basics/refusals.ts';
import { BodyBudget } from './body-budget.ts';
import { Throttle } from './throttle.ts';

/** Room for every long poll that a process allows, and for the calls beside them. */
const MAX_CONNECTIONS = 60_000;
export const MAX_THROTTLED = 4096;
export const BODY_BUDGET_BYTES: number = 128 * 1024 * 1024;
/** Bodies up to this size are outside the budget, so that slow uploads cannot shut everyday calls out. */
const SMALL_BODY_BYTES = 4096;
/** Frees an answer that its caller does not read. It is longer than any long poll. */
const SILENT_SOCKET_MS = 120_000;

/** These are never throttled. The seat batcher bounds the first two. */
export const FIRST_SERVED: readonly string[] = [
  '/api/v1/auth/leases/heartbeat',
  '/api/v1/auth/leases/release',
  '/healthz',
];
/** These share a throttle that nothing else uses. */
export const RESERVED: readonly string[] = ['/oauth/token', '/readyz', '/metrics'];

const NO_ROOM = new Overloaded('There is no room for the request');

// One for the process, as the event loop is.
const refusals = new Throttle({ perTurn: 32, maxWaiting: 16_384 });

/** Callers that retry at once would otherwise fill every turn with their own refusals. */
export function refuseInTurn(send: () => void): void {
  if (!refusals.run(send)) send();
}

/** A body in chunks may grow to the limit, and one that is declared larger is never read. */
function bodyBytes({ headers }: FastifyRequest, limit: number): number {
  if (headers['transfer-encoding'] !== undefined) return limit;
  return Math.min(Number(headers['content-length'] ?? 0), limit);
}

/** At the limit a new connection is dropped, and the idle ones are closed to make room for its retry. */
function limitConnections(server: Server): void {
  let sweptAt = Number.NEGATIVE_INFINITY;
  server.maxConnections = MAX_CONNECTIONS;
  server.on('drop', () => {
    if (performance.now() - sweptAt < 1000) return;
    sweptAt = performance.now();
    server.closeIdleConnections();
  });
}

export function controlAdmission(app: FastifyInstance): void {
  const { traffic } = app;
  const bodies = new BodyBudget(BODY_BUDGET_BYTES);
  const ordinary = new Throttle({ perTurn: 64, maxWaiting: MAX_THROTTLED });
  const reserved = new Throttle({ perTurn: 8, maxWaiting: MAX_THROTTLED });
  limitConnections(app.server);

  app.addHook('onRequest', (request, reply, next) => {
    const { url: route = 'unknown', bodyLimit } = request.routeOptions;
    traffic.countRequest(route);
    const bytes = bodyBytes(request, bodyLimit);
    if (bytes > SMALL_BODY_BYTES && !bodies.reserve(reply.raw, bytes)) return refuseInTurn(() => next(NO_ROOM));
    if (FIRST_SERVED.includes(route)) return next();

    const { socket } = request.raw;
    const admitted = (RESERVED.includes(route) ? reserved : ordinary).run(() => {
      if (socket.destroyed) return;
      reply.raw.setTimeout(SILENT_SOCKET_MS, () => socket.destroy());
      next();
    });
    if (!admitted) refuseInTurn(() => next(NO_ROOM));
  });
}
