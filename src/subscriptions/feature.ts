import type { Feature } from '../http/operation.ts';
import type { Services } from '../services.ts';

export async function subscriptions(_services: Services): Promise<Feature> {
  return {};
}
