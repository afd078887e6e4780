/**
 * Decides, before a body is read, whether a request starts now, waits for a later turn or is refused.
 *
 * The promise: whatever else floods the server, heartbeats and token refreshes do not queue behind it. Within each
 * queue, callers take turns.
 */
import type { Server } from 'node:http';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Overloaded } from '../basics/refusals.ts';
import { API_PREFIX } from './api.ts';
import { hasLargeBody } from './body-budget.ts';
import { bearerToken } from './call.ts';
import { networkOf, sourceAddress } from './source.ts';
import { refuseInTurn, Throttle } from './throttle.ts';

/** Room for every long poll that a process allows, and for the calls beside them. */
const MAX_CONNECTIONS = 60_000;
export const MAX_THROTTLED = 4096;
/** Frees an answer that its caller does not read. It is longer than any long poll. */
const SILENT_SOCKET_MS = 120_000;

/** These have the widest throttle, and to themselves. */
export const FIRST_SERVED: readonly string[] = [
  '/api/v1/auth/leases/heartbeat',
  '/api/v1/auth/leases/release',
  '/api/v1/locks/renew',
  '/api/v1/locks/release',
  '/healthz',
];
/** These share a throttle that nothing else uses. */
export const RESERVED: readonly string[] = ['/oauth/token', '/readyz', '/metrics'];

const NO_ROOM = new Overloaded('There is no room for the request');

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

/** A call of the API counts for its token, which is not checked yet. Any other request counts for its address. */
function callerOf(request: FastifyRequest, route: string): string {
  return route.startsWith(API_PREFIX) ? (bearerToken(request) ?? '') : networkOf(sourceAddress(request));
}

export function controlAdmission(app: FastifyInstance): void {
  const { traffic, bodies } = app;
  const first = new Throttle({ perTurn: 256, maxWaiting: MAX_THROTTLED });
  const reserved = new Throttle({ perTurn: 8, maxWaiting: MAX_THROTTLED });
  const ordinary = new Throttle({ perTurn: 64, maxWaiting: MAX_THROTTLED });
  limitConnections(app.server);

  app.addHook('onRequest', (request, reply, next) => {
    const { url: route = 'unknown' } = request.routeOptions;
    traffic.countRequest(route);
    const caller = callerOf(request, route);
    const { socket } = request.raw;
    const throttle = FIRST_SERVED.includes(route) ? first : RESERVED.includes(route) ? reserved : ordinary;
    const admitted = throttle.run(caller, () => {
      if (socket.destroyed) return;
      if (throttle !== first) reply.raw.setTimeout(SILENT_SOCKET_MS, () => socket.destroy());
      // The API checks the token before it gives a body any room.
      if (route.startsWith(API_PREFIX) || !hasLargeBody(request)) next();
      else bodies.admit(caller, reply, next);
    });
    if (!admitted) refuseInTurn(() => next(NO_ROOM));
  });
}
