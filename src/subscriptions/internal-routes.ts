/** What a gateway calls. The signature is the only credential, and a success has no envelope. */

import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import type { Database } from '../db/database.ts';
import { readNow } from '../db/sql.ts';
import { sendOutcome } from '../http/envelope.ts';
import { MAX_BATCH_BYTES, parseBatch } from './events.ts';
import { EVENTS_PATH, SNAPSHOT_PATH } from './feed.ts';
import { writeSnapshot } from './live-feeds.ts';
import { EVENTS_DOCS, SNAPSHOT_DOCS } from './openapi.ts';
import { receiveEvents } from './receipts.ts';
import { isAuthentic, isFresh, MAX_SKEW_SECONDS } from './signature.ts';

const NO_BYTES = Buffer.alloc(0);

export function serveGateways(app: FastifyInstance, db: Database, secrets: readonly string[]): void {
  /** Returns the time by which the signature was judged. */
  async function checkSignature({ headers }: FastifyRequest, body: Buffer): Promise<Outcome<number>> {
    if (!isAuthentic(secrets, headers, body)) {
      return refuse('invalid_signature', { fix: 'Give the server and the gateway the same SUBSCRIPTION_SYNC_SECRET.' });
    }
    const nowMs = await readNow(db);
    if (isFresh(headers, nowMs)) return nowMs;
    return refuse('invalid_signature', { fix: `Set the clock: it is more than ${MAX_SKEW_SECONDS} seconds out.` });
  }

  async function receiveBatch(request: FastifyRequest, body: Buffer): Promise<Outcome<string[]>> {
    const nowMs = await checkSignature(request, body);
    if (isRefusal(nowMs)) return nowMs;
    const events = parseBatch(body, nowMs);
    return isRefusal(events) ? events : db.transaction((tx) => receiveEvents(tx, events));
  }

  // The signature covers the raw bytes, so they are kept as they came, whatever type they claim to be.
  app.addHook('onRequest', async (request) => {
    delete request.headers['content-type'];
  });
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, bytes, done) => done(null, bytes));

  app.post<{ Body?: Buffer }>(EVENTS_PATH, { ...EVENTS_DOCS, bodyLimit: MAX_BATCH_BYTES }, async (request, reply) => {
    const acknowledged = await receiveBatch(request, request.body ?? NO_BYTES);
    return isRefusal(acknowledged) ? sendOutcome(reply, acknowledged) : { acknowledged };
  });

  app.get(SNAPSHOT_PATH, { ...SNAPSHOT_DOCS, exposeHeadRoute: false }, async (request, reply) => {
    const checked = await checkSignature(request, NO_BYTES);
    if (isRefusal(checked)) return sendOutcome(reply, checked);
    const json = Readable.from(writeSnapshot(db), { objectMode: false });
    return reply.type('application/json; charset=utf-8').header('cache-control', 'no-store').send(json);
  });
}
