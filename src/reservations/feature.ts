import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { startUpkeep } from './queue/upkeep.ts';
import { reservationOperations } from './routes.ts';

/** Spaces, keys, owners and the queue. Every change to them is a run, which src/runs/ starts. */
export async function reservations(services: Services) {
  return { operations: reservationOperations, close: await startUpkeep(services) } satisfies Feature;
}
