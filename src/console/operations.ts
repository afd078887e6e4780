import type { Routes } from '../api/features.ts';
import type { RoutesOf } from '../http/route-map.ts';
import type { Services } from '../runtime/services.ts';
import { accountOperations } from './account/operations.ts';
import { countsOperation } from './overview/counts.ts';
import { usersByStart } from './search/operations.ts';

/** Those that only pages call. They are not served under `/api/v1`. */
export const consoleOperations = (services: Services) => [
  ...accountOperations(services),
  countsOperation(services),
  usersByStart,
];

export type ConsoleRoutes = Routes & RoutesOf<ReturnType<typeof consoleOperations>[number]>;
