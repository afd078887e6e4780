/**
 * Test beds: an inventory, and actions that turn words such as "two rpi5 beds" into the requests of a run.
 *
 * The promise: an action's requests follow from its record alone, and its conclusion shows no more than its user
 * could see. Every rule about holders, owners and the queue is the reservations', and none is repeated here.
 */
import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { boardOperations } from './board/routes.ts';
import { inventoryOperations } from './inventory/routes.ts';
import type { Inventories } from './inventory/versions.ts';

export function beds({ wakeups }: Services, inventories: Inventories) {
  return {
    operations: [...boardOperations(inventories), ...inventoryOperations(wakeups, inventories)],
  } satisfies Feature;
}
