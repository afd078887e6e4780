/** The operations that a stream serves, by their paths, each with the validation that its HTTP route has. */
import { invalid, type Outcome } from '../basics/refusals.ts';
import { API_PREFIX } from '../http/api.ts';
import type { Operation } from '../http/operation.ts';
import { validatorCompiler } from '../http/validation.ts';

/** src/client/stream.ts has the same list. */
const STREAMED = /^POST \/(auth\/leases|locks|fence)\//;

export interface StreamRoute {
  readonly operation: Operation;
  /** What it is counted and logged as, over HTTP too. */
  readonly url: string;
  validate(body: unknown): Outcome<unknown>;
}

export function streamRoutes(operations: readonly Operation[]): Map<string, StreamRoute> {
  const compile = validatorCompiler();
  const routes = new Map<string, StreamRoute>();
  for (const operation of operations.filter(({ route }) => STREAMED.test(route))) {
    const { method, path, body: schema = {} } = operation;
    const check = compile({ schema, httpPart: 'body', method, url: path });
    const validate = (body: unknown): Outcome<unknown> => {
      const { value, error } = Object(check(body));
      return error ? invalid(error.message) : value;
    };
    routes.set(path, { operation, url: API_PREFIX + path, validate });
  }
  return routes;
}
