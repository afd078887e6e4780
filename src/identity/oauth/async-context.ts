/**
 * The provider keeps its request in an AsyncLocalStorage. Before Node 24, one that is enabled hooks every promise and
 * callback in the process, heartbeats' too. So it is disabled between OAuth requests, and the next one enables it again.
 */
import type { AsyncLocalStorage } from 'node:async_hooks';
// @ts-expect-error The provider does not declare this module, which is why its version is pinned.
import storage from 'oidc-provider/lib/helpers/als.js';

let inFlight = 0;

export async function trackContextMeanwhile(_ctx: unknown, next: () => Promise<unknown>): Promise<void> {
  inFlight++;
  try {
    await next();
  } finally {
    if (--inFlight === 0) (storage as AsyncLocalStorage<unknown>).disable();
  }
}
