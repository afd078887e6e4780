/** The one list of the features that serve `/api/v1`, and the map of routes that follows from it. */

import { audit } from '../audit/feature.ts';
import { beds } from '../beds/feature.ts';
import { Inventories } from '../beds/inventory/versions.ts';
import type { RoutesOf } from '../http/route-map.ts';
import { identity } from '../identity/feature.ts';
import { jobs } from '../jobs/feature.ts';
import { findKeyUser } from '../licensing/codes/keys.ts';
import { licensing } from '../licensing/feature.ts';
import { locks } from '../locks/feature.ts';
import { mail } from '../mail/feature.ts';
import { recovery } from '../recovery/feature.ts';
import { reservations } from '../reservations/feature.ts';
import { runs } from '../runs/feature.ts';
import type { Services } from '../runtime/services.ts';
import { subscriptions } from '../subscriptions/feature.ts';
import { webhooks } from '../webhooks/feature.ts';

export async function openFeatures(services: Services) {
  const inventories = new Inventories();
  return [
    await identity(services, findKeyUser),
    licensing(services),
    locks(services),
    await reservations(services),
    runs(services, inventories),
    beds(services, inventories),
    jobs(services),
    await subscriptions(services),
    webhooks(services),
    await mail(services),
    recovery,
    audit,
  ] as const;
}

/** The console, the CLI and the client call the API through this type, so the compiler checks each of their calls. */
export type Routes = RoutesOf<Awaited<ReturnType<typeof openFeatures>>[number]['operations'][number]>;
