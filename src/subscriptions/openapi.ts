/** The feed's and the gateways' routes, as the OpenAPI file describes them. */
import Type from 'typebox';
import { documented, refusalResponses } from '../http/openapi.ts';
import { Strict } from '../http/schemas.ts';
import { type FetchEvent, MAX_BATCH_EVENTS, MAX_USER_AGENT_CHARACTERS } from './events.ts';
import { CLIENT_TYPES } from './feed.ts';
import { SIGNATURE_HEADER, TIMESTAMP_HEADER } from './signature.ts';

const client = Type.Enum(CLIENT_TYPES);
const keyHash = Type.String({ description: "The SHA-256 of the subscription's key, in lower-case hex" });
const Event = Strict({
  eventId: Type.String({ format: 'uuid' }),
  keyHash,
  client,
  clientIp: Type.String(),
  userAgent: Type.String({ maxLength: MAX_USER_AGENT_CHARACTERS }),
  occurredAt: Type.Integer({ format: 'int64', description: 'Epoch milliseconds' }),
} satisfies Record<keyof FetchEvent, unknown>);

const SIGNED = {
  tags: ['gateway'],
  headers: Type.Object({
    [TIMESTAMP_HEADER]: Type.String({ description: 'Epoch seconds' }),
    [SIGNATURE_HEADER]: Type.String({
      description: "HMAC-SHA256, in hex, of three lines: `v1`, the timestamp and the body's SHA-256 in hex",
    }),
  }),
};

export const FEED_DOCS = documented({
  operationId: 'getFeed',
  summary: "Fetch a subscription's document, and record the fetch",
  tags: ['feed'],
  params: Type.Object({ client, key: Type.String() }),
  response: {
    200: { description: 'The document', content: { 'text/plain': { schema: Type.String() } } },
    ...refusalResponses(['subscription_not_found', 'server_error', 'overloaded']),
  },
});

export const EVENTS_DOCS = documented({
  ...SIGNED,
  operationId: 'postSubscriptionEvents',
  summary: 'Record the fetches that a gateway served',
  body: Type.Object({ events: Type.Array(Event, { maxItems: MAX_BATCH_EVENTS }) }),
  response: {
    200: Type.Object({ acknowledged: Type.Array(Type.String()) }, { description: 'The ids of the recorded events' }),
    ...refusalResponses(['invalid_request', 'invalid_signature', 'payload_too_large', 'server_error', 'overloaded']),
  },
});

const Entry = Type.Object({ keyHash, documents: Type.Record(Type.String(), Type.String()) });

export const SNAPSHOT_DOCS = documented({
  ...SIGNED,
  operationId: 'getSubscriptionSnapshot',
  summary: 'List every feed that may be served now',
  response: {
    200: Type.Object({ subscriptions: Type.Array(Entry) }, { description: 'Success' }),
    ...refusalResponses(['invalid_signature', 'server_error', 'overloaded']),
  },
});
