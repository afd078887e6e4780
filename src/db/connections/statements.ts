/**
 * Gives statements to the driver, without its promises and its `query_timeout`.
 *
 * Each of those assigns a function literal to a property, which V8 allocates in the old generation unless the code is
 * fully optimised. That function refers to the query's rows, so they would stay until a full garbage collection.
 */
import type { Socket } from 'node:net';
import type pg from 'pg';
import type { Statement } from '../sql.ts';

/** The driver's own stack shows only a read from the socket. */
function throwWithCallers(error: Error): never {
  Error.captureStackTrace(error);
  throw error;
}

export function runStatement(
  client: pg.ClientBase,
  statement: Statement,
  values: unknown[] = [],
): Promise<pg.QueryResult> {
  return new Promise<pg.QueryResult>((resolve, reject) => {
    const settle = (error: Error, result: pg.QueryResult): void => (error ? reject(error) : resolve(result));
    if (typeof statement === 'string') client.query(statement, values, settle);
    else client.query({ name: statement.name, text: statement.text, values }, settle);
  }).catch(throwWithCallers);
}

function closeAsDead(this: Socket): void {
  this.destroy(Object.assign(new Error('The database did not answer'), { code: 'ETIMEDOUT' }));
}

/** Closes the connection if it stays silent for this long, which fails its statements. Zero lifts the limit. */
export function limitSilence(client: pg.ClientBase, ms: number): void {
  const socket = (client as pg.Client).connection.stream as Socket;
  socket.setTimeout(ms, closeAsDead);
}
