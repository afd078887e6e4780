/**
 * All that the client takes from the server: types, and no code. In the package, scripts/client-types.ts has written
 * them out in full, so that they need none of the server's files or dependencies.
 */
export type { Routes } from '../api/features.ts';
export type { RefusalFields } from '../basics/refusals.ts';
export type { WebhookData } from '../webhooks/event-schemas.ts';
