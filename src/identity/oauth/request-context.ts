/**
 * The provider keeps each request in an AsyncLocalStorage. Before Node 24, one that is enabled makes every promise and
 * callback of the process slower, heartbeats' included. So it is enabled only while an OAuth request is being served.
 *
 * The provider does not export it, which is one reason why its version is pinned.
 */
import storage from 'oidc-provider/lib/helpers/als.js';

let requests = 0;

/** The provider enables the storage again by itself. */
export async function withRequestContext(serve: () => Promise<unknown>): Promise<void> {
  requests++;
  try {
    await serve();
  } finally {
    if (--requests === 0) storage.disable();
  }
}
