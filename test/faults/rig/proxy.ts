/** A TCP proxy on loopback that can be pointed elsewhere, and can cut or hang each of its connections. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { until } from '../../support/until.ts';
import { PATIENCE_MS } from './program.ts';

/** PostgreSQL's simple-query message for `commit`, and the tag that answers it. */
const COMMIT = Buffer.from('Q\0\0\0\x0bcommit\0', 'latin1');
const COMMITTED = Buffer.from('COMMIT\0');

class Link {
  hung = false;
  #client;
  #server;
  #onCommitted;

  constructor(client, server, intercept) {
    this.#client = client;
    this.#server = server;
    client.on('data', (bytes) => this.hung || intercept(this, bytes) || server.write(bytes));
    server.on('data', (bytes) => {
      if (this.#onCommitted && bytes.includes(COMMITTED)) this.#onCommitted();
      else if (!this.hung) client.write(bytes);
    });
    for (const socket of [client, server]) {
      socket.on('error', () => {});
      for (const event of ['end', 'close']) socket.on(event, () => this.hung || this.cut());
    }
  }

  /** What was written before still arrives. */
  cut() {
    this.hung = true;
    for (const socket of [this.#client, this.#server]) socket.destroySoon();
  }

  /** From now on neither side hears anything of the other, not even that it has closed. */
  hang() {
    this.hung = true;
  }

  cutBeforeCommit(bytes) {
    this.#server.write(bytes.subarray(0, bytes.indexOf(COMMIT)));
    this.cut();
  }

  cutAfterCommit(bytes, onCut) {
    this.#onCommitted = () => onCut(this.cut());
    this.#server.write(bytes);
  }
}

export const asksToCommit = (bytes) => bytes.includes(COMMIT);

/**
 * `proxy.target()` gives the options of `net.connect`, or nothing to turn a connection away. While `proxy.intercept` is
 * set it sees each `(link, bytes)` that a client sends, and returns true if it has dealt with them.
 */
export async function startProxy(scope, target) {
  const links = new Set();
  const proxy = { port: 0, links, target, intercept: undefined };
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const address = proxy.target();
    if (!address) return client.destroy();
    const onward = connect({ ...address, noDelay: true, allowHalfOpen: true });
    const link = new Link(client, onward, (link, bytes) => proxy.intercept?.(link, bytes));
    links.add(link);
    for (const socket of [client, onward])
      socket.on('close', () => client.closed && onward.closed && links.delete(link));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.port = server.address().port;
  scope.teardown(() => {
    server.close();
    for (const link of links) link.cut();
  });
  return proxy;
}

/** Calls `strike(link, bytes)` instead of passing on the next message that passes `test`. Resolves to its link. */
export function strikeNext(proxy, test, strike) {
  let struck;
  proxy.intercept = (link, bytes) => {
    if (!test(bytes)) return false;
    proxy.intercept = undefined;
    struck = link;
    strike(link, bytes);
    return true;
  };
  return until(() => struck, PATIENCE_MS);
}
