import type { Feature } from '../http/operation.ts';
import type { Callers } from '../identity/callers.ts';
import type { Services } from '../services.ts';
import { customerOperations } from './customer-routes.ts';
import { productOperations } from './product-routes.ts';
import { salesOperations } from './sales-routes.ts';
import { openSeatDesk } from './seats/desk.ts';
import { seatOperations } from './seats/routes.ts';
import { WaitingRoom } from './seats/waiting.ts';

export function licensing(services: Services, callers: Callers): Feature {
  const desk = openSeatDesk(services, callers);
  return {
    operations: [
      ...customerOperations(services),
      ...seatOperations(desk, new WaitingRoom(services, desk)),
      ...productOperations,
      ...salesOperations(services),
    ],
  };
}
