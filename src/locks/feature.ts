import { Batcher } from '../db/batcher.ts';
import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { serveLockBatch } from './batch.ts';
import { Queues } from './queues.ts';
import type { LockAnswer, LockRequest, SubmitLock } from './requests.ts';
import { lockOperations } from './routes.ts';
import { sweepUntilStopped } from './sweep.ts';
import { TokenUsers } from './token-users.ts';
import { LockWaits } from './waits.ts';

export function locks(services: Services) {
  const { settings, wakeups, batchDb } = services;
  const batcher = new Batcher<LockRequest, LockAnswer>({
    callerOf: (request) => (request.kind === 'recheck' ? '' : request.tokenHash),
    isUrgent: ({ kind }) => kind === 'renew' || kind === 'release',
    run: (requests) => batchDb.transaction((tx) => serveLockBatch(tx, shared, requests)),
  });
  const submit = ((request) => batcher.submit(request)) as SubmitLock;
  const shared = { settings, wakeups, queues: new Queues(wakeups, submit), tokenUsers: new TokenUsers(settings) };
  const swept = sweepUntilStopped(services);
  return {
    operations: lockOperations(submit, new LockWaits(services, submit)),
    async close() {
      await Promise.all([shared.queues.close(), swept]);
    },
  } satisfies Feature;
}
