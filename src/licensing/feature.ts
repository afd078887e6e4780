import type { Feature } from '../http/operation.ts';
import type { Callers } from '../identity/callers.ts';
import type { Services } from '../runtime/services.ts';
import { authorizationOperations } from './authorizations/routes.ts';
import { bindingOperations } from './bindings/routes.ts';
import { codeOperations } from './codes/routes.ts';
import { importOperations } from './import/routes.ts';
import { openPoolDesk } from './pools/desk.ts';
import { poolOperations } from './pools/routes.ts';
import { productOperations } from './products/routes.ts';
import { proofKeyOperations } from './proofs/routes.ts';
import { Notary } from './proofs/signer.ts';
import { openSeatDesk } from './seats/desk.ts';
import { fenceCheck } from './seats/fence-check.ts';
import { seatOperations } from './seats/routes.ts';
import { WaitingRoom } from './seats/waiting.ts';
import { timelineOperation } from './timeline/timeline.ts';

export function licensing(services: Services, callers: Callers) {
  const desk = openSeatDesk(services, callers);
  return {
    operations: [
      ...codeOperations(services),
      ...authorizationOperations(services),
      ...bindingOperations(services),
      ...seatOperations(desk, openPoolDesk(services, callers), new WaitingRoom(services, desk), new Notary(services)),
      fenceCheck(services, callers),
      ...productOperations,
      ...poolOperations(services),
      ...proofKeyOperations,
      ...importOperations(services),
      timelineOperation,
    ],
  } satisfies Feature;
}
