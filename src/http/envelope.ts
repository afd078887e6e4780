import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { invalid, isRefusal, type Outcome, Overloaded, REFUSALS, type Refusal, refuse } from '../basics/refusals.ts';
import { isLockTimeout } from '../db/faults.ts';

export function refusalBody({ error, fields }: Refusal): object {
  return { code: REFUSALS[error][0] * 100, message: error, error, ...fields };
}

export function sendOutcome(reply: FastifyReply, outcome: Outcome<unknown>): FastifyReply {
  if (!isRefusal(outcome)) return reply.send({ code: 0, message: 'success', data: outcome });
  const [status] = REFUSALS[outcome.error];
  reply.server.traffic.countRefusal(outcome.error);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (outcome.retryAfterSeconds !== undefined) reply.header('retry-after', outcome.retryAfterSeconds);
  return reply.code(status).type('application/json; charset=utf-8').send(refusalBody(outcome));
}

export function overloaded(): Refusal {
  return refuse('overloaded', {}, 1);
}

/** A queue was full or a wait ran out. pg-pool marks the end of a wait for a connection by its message alone. */
export function isOverload(error: unknown): boolean {
  if (error instanceof Overloaded || isLockTimeout(error)) return true;
  return error instanceof Error && error.message === 'timeout exceeded when trying to connect';
}

/** What a caller is told about something thrown. Our own faults are logged, and never described. */
export function refusalForFault(error: FastifyError, request: FastifyRequest): Refusal {
  if (isOverload(error)) return overloaded();
  const { statusCode = 500 } = error;
  if (statusCode === 413) {
    return refuse('payload_too_large', { detail: `The limit is ${request.routeOptions.bodyLimit} bytes.` });
  }
  if (statusCode === 415) return invalid('The Content-Type must be application/json.');
  if (statusCode < 500) return invalid(error.message);
  request.log.error({ err: error, req: request }, 'A request failed');
  return refuse('server_error');
}
