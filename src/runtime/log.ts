import type { FastifyRequest } from 'fastify';
import { type DestinationStream, type Logger, pino, stdTimeFunctions } from 'pino';
import { LogDestination } from './log-destination.ts';

/** JSON lines on standard error. What may hold a secret is left out here, so that no call site has to remember. */
export function createLog(stream: DestinationStream = new LogDestination(2)): Logger {
  return pino(
    {
      timestamp: stdTimeFunctions.isoTime,
      serializers: {
        // A database error's other fields quote the row.
        err: ({ name, message, code, stack }: NodeJS.ErrnoException) => ({ name, message, code, stack }),
        // A path or a query may hold a key, so the route's pattern stands in for the URL.
        req: (request: FastifyRequest) => ({ method: request.method, route: request.routeOptions?.url }),
        res: ({ statusCode }: { statusCode: number }) => ({ statusCode }),
      },
    },
    stream,
  );
}
