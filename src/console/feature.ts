import type { Feature, Operation } from '../http/operation.ts';
import { FormStore } from '../http/pages/form-store.ts';
import { pageRoutes } from '../http/pages/routes.ts';
import type { Traffic } from '../http/traffic.ts';
import type { Services } from '../runtime/services.ts';
import { consoleOperations } from './operations.ts';
import { UsageRecorder } from './overview/usage.ts';
import { SECTIONS } from './sections.ts';
import { LocalApi } from './shell/local-api.ts';
import { consoleRoutes } from './shell/routes.ts';

/** Support's pages name products and applications, so the console lets it read those two lists. */
function namesForSupport(operations: readonly Operation[]): Operation[] {
  const lists = operations.filter(({ route }) => ['GET /admin/products', 'GET /admin/applications'].includes(route));
  return lists.map((list) => ({ ...list, orScope: 'support' }));
}

/** The pages at `/console`, which work through the operations of the other features. */
export function webConsole(services: Services, operations: readonly Operation[], traffic: Traffic): Feature {
  const recorder = new UsageRecorder(services, traffic);
  const api = new LocalApi(services, [
    ...operations,
    ...namesForSupport(operations),
    ...consoleOperations(services, recorder),
  ]);
  return {
    close: recorder.start(),
    routes: pageRoutes(
      services,
      consoleRoutes({ services, api, store: new FormStore(services.db), sections: SECTIONS }),
    ),
  };
}
