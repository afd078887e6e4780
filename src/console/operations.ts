import type { Routes } from '../api/features.ts';
import type { RoutesOf } from '../http/route-map.ts';
import type { Services } from '../runtime/services.ts';
import { accountOperations } from './account/operations.ts';
import { recordNames } from './audit/names.ts';
import { queueOperation } from './lab/operations.ts';
import { poolPeaksOperation } from './licensing/pool-peaks.ts';
import { visibleLocks } from './locks/operations.ts';
import { countsOperation } from './overview/counts.ts';
import { type UsageRecorder, usageOperation } from './overview/usage.ts';
import { usersByStart } from './search/operations.ts';
import { ordersAndPools } from './search/records.ts';

/** Those that only pages call. They are not served under `/api/v1`. */
export const consoleOperations = (services: Services, recorder: UsageRecorder) => [
  ...accountOperations(services),
  countsOperation(services),
  usageOperation(recorder),
  poolPeaksOperation(),
  queueOperation,
  usersByStart,
  ordersAndPools,
  visibleLocks,
  recordNames,
];

export type ConsoleRoutes = Routes & RoutesOf<ReturnType<typeof consoleOperations>[number]>;
