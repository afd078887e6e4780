/**
 * Puts lock requests into batches. One that can only join the end of a queue starts no batch of its own, which the
 * holder's release would have to wait for. It goes with the next request, and so keeps its order.
 */
import { Batcher } from '../db/batcher.ts';
import type { Services } from '../runtime/services.ts';
import { type LockServices, serveLockBatch } from './batch.ts';
import { Queues } from './queues.ts';
import type { LockAnswer, LockRequest, SubmitLock } from './requests.ts';
import { lockKey } from './rows.ts';
import { TokenUsers } from './token-users.ts';
import { Waiter } from './waiter.ts';

const LONGEST_DELAY_MS = 5;

export function lockBatcher({ settings, wakeups, batchDb }: Services): { submit: SubmitLock; queues: Queues } {
  const batcher = new Batcher<LockRequest, LockAnswer>({
    callerOf: (request) => (request.kind === 'recheck' ? '' : request.tokenHash),
    isUrgent: ({ kind }) => kind === 'renew' || kind === 'release',
    run: (requests) => batchDb.transaction((tx) => serveLockBatch(tx, shared, requests)),
  });
  const delayed: (() => void)[] = [];
  let timer: NodeJS.Timeout | undefined;

  function submitDelayed(): void {
    clearTimeout(timer);
    for (const proceed of delayed.splice(0)) proceed();
  }

  function joinsBehindOthers(request: LockRequest): boolean {
    if (!(request instanceof Waiter)) return false;
    const userId = shared.tokenUsers.known(request.tokenHash);
    return userId !== undefined && shared.queues.find(lockKey(userId, request.body.name))?.first() !== undefined;
  }

  const submit = ((request: LockRequest): Promise<LockAnswer> => {
    if (joinsBehindOthers(request)) {
      if (delayed.length === 0) timer = setTimeout(submitDelayed, LONGEST_DELAY_MS);
      return new Promise((resolve) => delayed.push(() => resolve(batcher.submit(request))));
    }
    if (delayed.length > 0) submitDelayed();
    return batcher.submit(request);
  }) as SubmitLock;

  const shared: LockServices = {
    settings,
    wakeups,
    queues: new Queues(wakeups, submit),
    tokenUsers: new TokenUsers(settings),
  };
  return { submit, queues: shared.queues };
}
