import type { Feature } from '../http/operation.ts';
import type { Services } from '../services.ts';

export async function beds(_services: Services): Promise<Feature> {
  return {};
}
