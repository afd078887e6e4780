/** The address from which a subscriber's client fetches. A document is sent only once its fetch has been recorded. */

import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import type { Database } from '../db/database.ts';
import { readNow } from '../db/sql.ts';
import { sendOutcome } from '../http/envelope.ts';
import { EVENT_HEADER, type FetchEvent, observeFetch, parseEvent } from './events.ts';
import { DOCUMENT_HEADERS, FEED_ROUTE, type FeedParams, hashKey, isClientType } from './feed.ts';
import { findDocument } from './live-feeds.ts';
import { FEED_DOCS } from './openapi.ts';
import { receiveEvents } from './receipts.ts';
import { isAuthentic, isFresh } from './signature.ts';

/** The event that a gateway attached, if it is well formed and was signed, at whatever time. */
function attachedEvent(
  secrets: readonly string[],
  headers: IncomingHttpHeaders,
  nowMs: number,
): FetchEvent | undefined {
  const json = Buffer.from(String(headers[EVENT_HEADER] ?? ''), 'base64url');
  if (!isAuthentic(secrets, headers, json)) return undefined;
  const event = parseEvent(json, isFresh(headers, nowMs) ? nowMs : Number.POSITIVE_INFINITY);
  return isRefusal(event) ? undefined : event;
}

async function fetchFeed(
  db: Database,
  secrets: readonly string[],
  request: FastifyRequest<{ Params: FeedParams }>,
): Promise<Outcome<string>> {
  const { client, key } = request.params;
  if (!isClientType(client)) return refuse('subscription_not_found');
  const keyHash = hashKey(key);

  return db.transaction(async (tx) => {
    const [document, nowMs] = await Promise.all([findDocument(tx, keyHash, client), readNow(tx)]);
    if (document === undefined) return refuse('subscription_not_found');
    const attached = attachedEvent(secrets, request.headers, nowMs);
    const forwarded = attached?.keyHash === keyHash && attached.client === client ? attached : undefined;
    const isTrusted = forwarded && isFresh(request.headers, nowMs);
    if (isTrusted && request.method === 'HEAD') return document;
    // A stale event may be a replay, so the fetch counts as a direct one. The event still gets its receipt, because a
    // gateway whose clock differs sends it again if this answer is lost.
    const stale = forwarded && !isTrusted ? [forwarded] : [];
    const received = await receiveEvents(
      tx,
      [isTrusted ? forwarded : observeFetch(request, client, keyHash, nowMs)],
      stale,
    );
    // This process was slow or frozen. The gateway has saved the event, and may have sent it already.
    if (stale.length > 0 && !request.socket.readable) return refuse('invalid_signature');
    return isRefusal(received) ? received : document;
  });
}

export function serveFeeds(app: FastifyInstance, db: Database, secrets: readonly string[]): void {
  app.get<{ Params: FeedParams }>(FEED_ROUTE, FEED_DOCS, async (request, reply) => {
    const document = await fetchFeed(db, secrets, request);
    return isRefusal(document) ? sendOutcome(reply, document) : reply.headers(DOCUMENT_HEADERS).send(document);
  });
}
