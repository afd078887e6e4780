import type { FastifyBaseLogger, FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import {
  invalid,
  isRefusal,
  type Outcome,
  Overloaded,
  REFUSALS,
  type Refusal,
  refusalBody,
  refuse,
} from '../basics/refusals.ts';
import { isDeadlock, isLockTimeout, isOutage } from '../db/faults.ts';

export function sendOutcome(reply: FastifyReply, outcome: Outcome<unknown>): FastifyReply {
  if (!isRefusal(outcome)) return reply.send({ code: 0, message: 'success', data: outcome });
  const [status] = REFUSALS[outcome.error];
  // A wait whose caller has gone ends in a refusal too, which must not look like overload.
  if (!reply.request.raw.socket.destroyed) reply.server.traffic.countRefusal(outcome.error);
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

/** An outage fails every request, and one line a second says enough about it. */
const OUTAGE_LOG_MS = 1000;
const outageLoggedAt = new WeakMap<FastifyBaseLogger, number>();

/** The 503 for a transient fault, so that the same request may then succeed. */
export function refusalForTransientFault(error: unknown, log: FastifyBaseLogger): Refusal | undefined {
  if (isOverload(error)) return overloaded();
  if (isDeadlock(error)) {
    log.warn({ err: error }, 'A request was rolled back to end a deadlock');
    return overloaded();
  }
  if (!isOutage(error)) return undefined;
  if (performance.now() - (outageLoggedAt.get(log) ?? Number.NEGATIVE_INFINITY) >= OUTAGE_LOG_MS) {
    outageLoggedAt.set(log, performance.now());
    log.error({ err: error }, 'The database is unavailable');
  }
  return refuse('overloaded', { reason: 'database_unavailable', detail: 'The database is unavailable.' }, 1);
}

/** What a caller is told about something thrown. Our own faults are logged, and never described. */
export function refusalForFault(error: FastifyError, request: FastifyRequest): Refusal {
  const transient = refusalForTransientFault(error, request.log);
  if (transient) return transient;
  const { statusCode = 500 } = error;
  if (statusCode === 413) {
    return refuse('payload_too_large', { detail: `The limit is ${request.routeOptions.bodyLimit} bytes.` });
  }
  if (statusCode === 415) return invalid('The Content-Type must be application/json.');
  if (statusCode < 500) return invalid(error.message);
  request.log.error({ err: error, req: request }, 'A request failed');
  return refuse('server_error');
}
