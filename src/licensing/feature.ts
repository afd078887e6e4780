import type { Feature } from '../http/operation.ts';
import type { Callers } from '../identity/callers.ts';
import type { Services } from '../services.ts';
import { customerOperations } from './customer-routes.ts';
import { fenceCheck } from './fence-check.ts';
import { openPoolDesk } from './pools/desk.ts';
import { poolOperations } from './pools/routes.ts';
import { productOperations } from './product-routes.ts';
import { proofKeyOperations } from './proof-key-routes.ts';
import { salesOperations } from './sales-routes.ts';
import { openSeatDesk } from './seats/desk.ts';
import { Notary } from './seats/proofs.ts';
import { seatOperations } from './seats/routes.ts';
import { WaitingRoom } from './seats/waiting.ts';

export function licensing(services: Services, callers: Callers): Feature {
  const desk = openSeatDesk(services, callers);
  return {
    operations: [
      ...customerOperations(services),
      ...seatOperations(desk, openPoolDesk(services, callers), new WaitingRoom(services, desk), new Notary(services)),
      fenceCheck(services, callers),
      ...productOperations,
      ...salesOperations(services),
      ...poolOperations(services),
      ...proofKeyOperations,
    ],
  };
}
