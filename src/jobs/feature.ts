import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { watchDeadlines } from './deadlines.ts';
import { executorOperations } from './executor-routes.ts';
import { jobOperations } from './job-routes.ts';
import { jobSubmitter } from './submit.ts';

export function jobs(services: Services) {
  return {
    operations: [...jobOperations(services, jobSubmitter(services)), ...executorOperations(services.wakeups)],
    close: watchDeadlines(services),
  } satisfies Feature;
}
