import { Database } from '../db/database.ts';
import type { Feature } from '../http/operation.ts';
import type { Services } from '../runtime/services.ts';
import { subscriptionOperations } from './admin-routes.ts';
import { serveFeeds } from './feed-routes.ts';
import { serveGateways } from './internal-routes.ts';

export async function subscriptions({ db, log, settings }: Services) {
  // Connections of their own, so that a rush of fetches or a gateway's backlog keeps no lease waiting for one.
  const feedDb = new Database({ url: db.url, log, connections: 4, indexPlans: true });
  return {
    operations: subscriptionOperations,
    async routes(app) {
      serveFeeds(app, feedDb, settings.subscriptionSecrets);
      serveGateways(app, feedDb, settings.subscriptionSecrets);
    },
    close: () => feedDb.close(),
  } satisfies Feature;
}
