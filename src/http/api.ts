import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isRefusal, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { hasLargeBody } from './body-budget.ts';
import { bearerToken, type CallServices, HttpCall } from './call.ts';
import { overloaded, sendOutcome } from './envelope.ts';
import { routeSchema } from './openapi.ts';
import type { Operation } from './operation.ts';
import { textOfFile } from './text-file.ts';
import { refuseUnreadInput } from './unread-input.ts';

export const API_PREFIX = '/api/v1';

async function readTextFile(_request: FastifyRequest, bytes: Buffer): Promise<string> {
  const text = textOfFile(bytes);
  if (!isRefusal(text)) return text;
  throw Object.assign(new Error(text.fields.detail), { statusCode: 400 });
}

export async function mountApi(
  app: FastifyInstance,
  services: CallServices,
  operations: readonly Operation[],
): Promise<void> {
  // An AbortSignal walks all its listeners to add or remove one, so thousands of long polls share a single listener.
  const waiting = new Set<AbortController>();
  services.stopping.addEventListener('abort', () => {
    for (const call of waiting) call.abort();
  });
  const callServices = { ...services, waiting };
  const { shares } = services;

  const mount = (scope: FastifyInstance, operation: Operation): void => {
    scope.route({
      method: operation.method,
      url: operation.path,
      bodyLimit: operation.bodyLimitBytes,
      schema: routeSchema(operation),
      preValidation: (request, reply, next) =>
        refuseUnreadInput(operation, request, (refusal) => (refusal ? sendOutcome(reply, refusal) : next())),
      // Reading and parsing a large body is work, which only a valid token may ask for.
      onRequest: (request, reply, next) => {
        if (!hasLargeBody(request)) return next();
        const tokenHash = hashSecret(bearerToken(request) ?? '');
        shares
          .screen({ tokenHash, access: operation })
          .then(
            (caller) =>
              isRefusal(caller)
                ? app.bodies.refuse(tokenHash, reply, () => sendOutcome(reply, caller))
                : app.bodies.admit(tokenHash, reply, next),
            next,
          );
      },
      handler: (request, reply) => {
        shares.serve(operation, new HttpCall(callServices, operation, request, reply)).then(
          (outcome) => void sendOutcome(reply, outcome),
          (error) => void reply.send(error),
        );
      },
    });
  };

  const routes = async (api: FastifyInstance): Promise<void> => {
    api.addHook('onRequest', (request, reply, next) => {
      if (bearerToken(request) === undefined) {
        sendOutcome(reply, refuse('invalid_token', { detail: 'Send the header Authorization: Bearer TOKEN.' }));
      } else if (services.stopping.aborted) {
        sendOutcome(reply, overloaded());
      } else {
        next();
      }
    });
    api.setNotFoundHandler((_request, reply) => sendOutcome(reply, refuse('not_found')));

    for (const operation of operations) if (!operation.fileType) mount(api, operation);
    await api.register(async (files) => {
      files.removeAllContentTypeParsers();
      files.addContentTypeParser<Buffer>('*', { parseAs: 'buffer' }, readTextFile);
      for (const operation of operations) if (operation.fileType) mount(files, operation);
    });
  };
  await app.register(routes, { prefix: API_PREFIX });
}
