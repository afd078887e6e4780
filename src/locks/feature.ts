import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { lockBatcher } from './batcher.ts';
import { lockOperations } from './routes.ts';
import { startSweeping } from './sweep.ts';
import { LockWaits } from './waits.ts';

export function locks(services: Services) {
  const { submit, queues } = lockBatcher(services);
  const swept = startSweeping(services);
  return {
    operations: lockOperations(submit, new LockWaits(services, submit)),
    async close() {
      await Promise.all([queues.close(), swept()]);
    },
  } satisfies Feature;
}
