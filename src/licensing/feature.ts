import type { Feature } from '../http/operation.ts';
import { pageRoutes } from '../http/pages/routes.ts';
import { branded } from '../identity/brand.ts';
import type { Services } from '../runtime/services.ts';
import { authorizationOperations } from './authorizations/routes.ts';
import { bindingOperations } from './bindings/routes.ts';
import { codeOperations } from './codes/routes.ts';
import { importOperations } from './import/routes.ts';
import { lostCodesPage } from './orders/lost-codes-page.ts';
import { orderOperations } from './orders/routes.ts';
import { poolBatcher } from './pools/batcher.ts';
import { poolOperations } from './pools/routes.ts';
import { productOperations } from './products/routes.ts';
import { proofKeyOperations } from './proofs/routes.ts';
import { ProofSigner } from './proofs/signer.ts';
import { seatBatcher } from './seats/batcher.ts';
import { fenceCheck } from './seats/fence-check.ts';
import { SeatPolls } from './seats/polls.ts';
import { RefusalLog } from './seats/refusal-log.ts';
import { refusalOperations } from './seats/refusal-routes.ts';
import { seatOperations } from './seats/routes.ts';
import { situationOperations } from './seats/situation.ts';
import { seatTransfer } from './seats/transfer.ts';
import { writeOff } from './seats/write-off.ts';
import { joinPage } from './teams/join-page.ts';
import { teamOperations } from './teams/routes.ts';
import { timelineOperation } from './timeline/timeline.ts';

export function licensing(services: Services) {
  const refusals = new RefusalLog(services);
  const submitSeat = seatBatcher(services, refusals);
  return {
    operations: [
      ...codeOperations(services),
      ...orderOperations(services),
      ...authorizationOperations(services),
      ...bindingOperations(services),
      ...seatOperations(
        submitSeat,
        poolBatcher(services, refusals),
        new SeatPolls(services, submitSeat),
        new ProofSigner(services),
        seatTransfer(services, refusals, submitSeat),
      ),
      fenceCheck(services),
      writeOff(services),
      ...productOperations,
      ...poolOperations(services),
      ...teamOperations(services),
      ...proofKeyOperations,
      ...importOperations(services),
      ...situationOperations,
      ...refusalOperations(refusals),
      timelineOperation,
    ],
    close: () => refusals.close(),
    routes: pageRoutes(services, [joinPage(services), branded(services.db, lostCodesPage(services))]),
  } satisfies Feature;
}
