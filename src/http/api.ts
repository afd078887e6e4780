import type { FastifyInstance } from 'fastify';
import { refuse } from '../refusals.ts';
import { bearerToken, type Gate, HttpCall } from './call.ts';
import { overloaded, sendOutcome } from './envelope.ts';
import { routeSchema } from './openapi.ts';
import type { Operation } from './operation.ts';

export const API_PREFIX = '/api/v1';

export async function mountApi(app: FastifyInstance, gate: Gate, operations: readonly Operation[]): Promise<void> {
  const routes = async (api: FastifyInstance): Promise<void> => {
    api.addHook('onRequest', (request, reply, next) => {
      if (bearerToken(request) === undefined) {
        sendOutcome(reply, refuse('invalid_token', { detail: 'Send the header Authorization: Bearer TOKEN.' }));
      } else if (gate.stopping.aborted) {
        sendOutcome(reply, overloaded());
      } else {
        next();
      }
    });
    api.setNotFoundHandler((_request, reply) => sendOutcome(reply, refuse('not_found')));

    for (const operation of operations) {
      api.route({
        method: operation.method,
        url: operation.path,
        bodyLimit: operation.bodyLimitBytes,
        schema: routeSchema(operation),
        handler: (request, reply) => {
          operation.serve(new HttpCall(gate, operation, request, reply)).then(
            (outcome) => void sendOutcome(reply, outcome),
            (error) => void reply.send(error),
          );
        },
      });
    }
  };
  await app.register(routes, { prefix: API_PREFIX });
}
