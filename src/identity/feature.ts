import type { Feature } from '../http/operation.ts';
import type { Services } from '../services.ts';
import { applicationOperations } from './application-routes.ts';
import { tokenOperations } from './token-routes.ts';
import { userOperations } from './user-routes.ts';

export async function identity(services: Services): Promise<Feature> {
  return {
    operations: [...userOperations(services), ...tokenOperations(services), ...applicationOperations(services)],
  };
}
