import type { Inventories } from '../beds/inventory/versions.ts';
import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { bedOperations } from './bed-routes.ts';
import { startBedCare } from './care/loop.ts';
import { keepAliveBatcher } from './keep-alive.ts';
import { watchQueue } from './queue-watch.ts';
import { runOperations } from './routes.ts';
import { verifyOperation } from './verify.ts';

/** Runs: every change to reservations, whether its user gives the requests or a bed action does. */
export function runs(shared: Services, inventories: Inventories) {
  const { db, wakeups } = shared;
  const services = { wakeups, inventories };
  const loops = [startBedCare(shared, services), watchQueue(shared, services)];
  return {
    operations: [
      ...runOperations(services, keepAliveBatcher(shared, services)),
      ...bedOperations(services),
      verifyOperation(db, inventories),
    ],
    close: async () => void (await Promise.all(loops.map((ended) => ended()))),
  } satisfies Feature;
}
