import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { adminOperations } from './admin-routes.ts';
import type { RunInterpreter } from './answer.ts';
import { leaseOperations } from './lease-routes.ts';
import { runOperations } from './run-routes.ts';
import { startUpkeep } from './upkeep.ts';
import { verifyOperation } from './verify/route.ts';

/** `interpreters` are those of the modules that run actions of their own. */
export async function reservations(services: Services, interpreters: readonly RunInterpreter[] = []) {
  const desk = { wakeups: services.wakeups, interpreters };
  return {
    operations: [
      ...runOperations(desk),
      ...leaseOperations,
      ...adminOperations(desk),
      verifyOperation(services.db, desk),
    ],
    close: await startUpkeep(services),
  } satisfies Feature;
}
