/** What a feed is, to the server and to a gateway alike. */
import { hash } from 'node:crypto';

export const CLIENT_TYPES = ['v2', 'cat'] as const;
export type ClientType = (typeof CLIENT_TYPES)[number];
export type Documents = Partial<Record<ClientType, string>>;

export const FEED_ROUTE = '/sub/:client/:key';
export const EVENTS_PATH = '/internal/subscription-events';
export const SNAPSHOT_PATH = '/internal/subscription-snapshot';

export interface FeedParams {
  readonly client: string;
  readonly key: string;
}

export interface SnapshotEntry {
  readonly keyHash: string;
  readonly documents: Documents;
}

/** No browser may run a document as a page, and no cache may keep it or hide a fetch. */
export const DOCUMENT_HEADERS = {
  'content-type': 'text/plain; charset=utf-8',
  'x-content-type-options': 'nosniff',
  'content-security-policy': "default-src 'none'; sandbox",
  'cache-control': 'no-store',
} as const;

export function isClientType(value: unknown): value is ClientType {
  return CLIENT_TYPES.some((type) => type === value);
}

export function feedPath(client: string, key: string): string {
  return `/sub/${client}/${encodeURIComponent(key)}`;
}

export function hashKey(key: string): string {
  return hash('sha256', key, 'hex');
}
