/**
 * The provider keeps its request in an AsyncLocalStorage. Before Node 24, one that is enabled hooks every promise and
 * callback in the process, which costs heartbeats about 7%. So it is disabled between OAuth requests, and the next one
 * enables it again.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import Provider from 'oidc-provider';

/** Neither the provider nor Node hands the storage out, so this notes which one `Provider.ctx` reads. */
export function findProviderStorage(): AsyncLocalStorage<unknown> | undefined {
  const { getStore } = AsyncLocalStorage.prototype;
  AsyncLocalStorage.prototype.getStore = function (this: AsyncLocalStorage<unknown>): unknown {
    return this;
  };
  const found: unknown = Provider.ctx;
  AsyncLocalStorage.prototype.getStore = getStore;
  return found instanceof AsyncLocalStorage ? found : undefined;
}

const storage = findProviderStorage();
let inFlight = 0;

export async function disableStorageBetweenRequests(_ctx: unknown, next: () => Promise<unknown>): Promise<void> {
  inFlight++;
  try {
    await next();
  } finally {
    if (--inFlight === 0) storage?.disable();
  }
}
