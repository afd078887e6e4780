/** Refuses a query or a body that an operation does not take. Its sender expects an effect that it would not have. */
import type { FastifyRequest } from 'fastify';
import type { TSchema } from 'typebox';
import { invalid, type Refusal } from '../basics/refusals.ts';
import { readAtMost } from '../basics/streams.ts';
import type { Operation } from './operation.ts';

/** Programs in customers' hands cannot be mended, and send a lease back whole. */
export const ignoresUnknownFields = ({ path }: Operation): boolean => /^\/(auth|authorizations|fence)\//.test(path);

const hasField = (schema: TSchema | undefined, name: string): boolean =>
  Object.hasOwn(Object(Object(schema).properties), name);

function refuseFields(operation: Operation, part: 'query' | 'body', given: unknown): Refusal | undefined {
  const other = part === 'query' ? 'body' : 'query';
  for (const name in Object(given)) {
    if (hasField(operation[other], name)) return invalid(`${name} belongs in the ${other}, not in the ${part}`);
    if (ignoresUnknownFields(operation)) continue;
    return invalid(`${name.slice(0, 40)} is not a known field: this call takes no ${part}`);
  }
  return undefined;
}

/** Fastify does not read the body of a GET. */
async function parseBodyOfGet({ raw, routeOptions }: FastifyRequest): Promise<unknown> {
  const text = `${await readAtMost(routeOptions.bodyLimit, raw.iterator({ destroyOnReturn: false }))}`;
  return text === '' ? undefined : JSON.parse(text);
}

/** Many HTTP clients send `{}` or `null` for no body. */
function refuseBody(operation: Operation, body: unknown): Refusal | undefined {
  if (typeof body === 'object' && !Array.isArray(body)) return refuseFields(operation, 'body', body);
  return body === undefined || ignoresUnknownFields(operation) ? undefined : invalid('This call takes no body');
}

/** It is asynchronous only for a GET with a body, so that other calls pay for no promise. */
export function refuseUnreadInput(
  operation: Operation,
  request: FastifyRequest,
  done: (refusal: Refusal | undefined) => void,
): void {
  const { method, headers, query, body } = request;
  const refusal = operation.query ? undefined : refuseFields(operation, 'query', query);
  if (refusal || operation.body) done(refusal);
  else if (method !== 'GET' || !(headers['content-length'] || headers['transfer-encoding'])) {
    done(refuseBody(operation, body));
  } else {
    void parseBodyOfGet(request)
      .catch(() => 'not JSON')
      .then((parsed) => done(refuseBody(operation, parsed)));
  }
}
