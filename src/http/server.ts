/** A Fastify instance with Leasehold's conventions, and no routes. */

import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import Fastify, { type FastifyBaseLogger, type FastifyError, type FastifyInstance, LogController } from 'fastify';
import { invalid, refusalBody, refuse } from '../basics/refusals.ts';
import { controlAdmission } from './admission.ts';
import { BodyBudget } from './body-budget.ts';
import { refusalForFault, sendOutcome } from './envelope.ts';
import { parseJsonBodies } from './json-body.ts';
import { serializerCompiler } from './serialization.ts';
import { Traffic } from './traffic.ts';
import { routeUpgrades, UpgradableRequest } from './upgrades.ts';
import { validatorCompiler } from './validation.ts';

export const BODY_LIMIT_BYTES: number = 64 * 1024;
const RECEIVE_REQUEST_MS = 30_000;
/** How long requests in flight get to finish once the server is stopping. */
const DRAIN_MS = 20_000;

function refuseMalformedHttp(error: Error & { code: string }, socket: Socket): void {
  const body = JSON.stringify(refusalBody(invalid(`Bad HTTP (${error.code}).`)));
  const head = `HTTP/1.1 400 ${STATUS_CODES[400]}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  if (socket.writable) socket.write(`${head}\r\nConnection: close\r\n\r\n${body}`);
  socket.destroy();
}

/** Node closes only the connections that are idle at the moment of closing. This closes each as it becomes so. */
function drainOnClose(app: FastifyInstance): void {
  const sockets = new Set<Socket>();
  app.server.on('connection', (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  app.addHook('preClose', async () => {
    const giveUpAt = performance.now() + DRAIN_MS;
    const timer = setInterval(() => {
      app.server.closeIdleConnections();
      for (const socket of sockets) if (socket.bytesRead === 0 || performance.now() > giveUpAt) socket.destroy();
      if (sockets.size === 0) clearInterval(timer);
    }, 20);
  });
}

export function createServer(log: FastifyBaseLogger, trustedProxies: string[]): FastifyInstance {
  const app = Fastify({
    loggerInstance: log,
    // A log line, or even a child logger, for each heartbeat would cost more than serving it.
    logController: new LogController({ disableRequestLogging: true }),
    childLoggerFactory: (parent) => parent,
    trustProxy: trustedProxies.length > 0 && trustedProxies,
    bodyLimit: BODY_LIMIT_BYTES,
    requestTimeout: RECEIVE_REQUEST_MS,
    // Node would otherwise allow the headers a minute, and look only twice in it.
    http: { headersTimeout: RECEIVE_REQUEST_MS, connectionsCheckingInterval: 2000, IncomingMessage: UpgradableRequest },
    return503OnClosing: false,
    routerOptions: { maxParamLength: 4096 },
    clientErrorHandler: refuseMalformedHttp,
    frameworkErrors: (_error, _request, reply) => {
      sendOutcome(reply, invalid('The URL is malformed.'));
    },
  });

  parseJsonBodies(app);
  app.setValidatorCompiler(validatorCompiler());
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler<FastifyError>((error, request, reply) => sendOutcome(reply, refusalForFault(error, request)));
  app.setNotFoundHandler((_request, reply) => sendOutcome(reply, refuse('not_found')));
  app.decorate('traffic', new Traffic());
  app.decorate('bodies', new BodyBudget());
  controlAdmission(app);
  drainOnClose(app);
  routeUpgrades(app);
  return app;
}
