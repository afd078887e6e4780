/** The feed's and the gateways' routes, as the OpenAPI file describes them. */
import Type from 'typebox';
import { documented, refusalResponses } from '../http/openapi.ts';
import { Strict } from '../http/schemas.ts';
import {
  EVENT_HEADER,
  type FetchEvent,
  MAX_BATCH_BYTES,
  MAX_BATCH_EVENTS,
  MAX_USER_AGENT_CHARACTERS,
} from './events.ts';
import { CLIENT_TYPES } from './feed.ts';
import { MAX_SKEW_SECONDS, SIGNATURE_HEADER, TIMESTAMP_HEADER } from './signature.ts';

const client = Type.Enum(CLIENT_TYPES);
const keyHash = Type.String({ description: "The SHA-256 of the subscription's key, in lower-case hex" });
const Event = Strict({
  eventId: Type.String({ format: 'uuid', description: 'In lower case, and the same on every attempt' }),
  keyHash,
  client,
  clientIp: Type.String({ description: 'IPv4 or IPv6, with no zone. No forwarding header overrides it' }),
  userAgent: Type.String({
    maxLength: MAX_USER_AGENT_CHARACTERS,
    description: 'The record shows a NUL or a lone surrogate as U+FFFD',
  }),
  occurredAt: Type.Integer({
    format: 'int64',
    description:
      "Epoch milliseconds, at most 5 minutes ahead. The record shows a time before the year 0 as that year's start",
  }),
} satisfies Record<keyof FetchEvent, unknown>);

const SIGNED = {
  tags: ['gateway'],
  headers: Type.Object({
    [TIMESTAMP_HEADER]: Type.String({
      description: `Epoch seconds, within ${MAX_SKEW_SECONDS} of the database's clock`,
    }),
    [SIGNATURE_HEADER]: Type.String({
      description:
        'HMAC-SHA256 under SUBSCRIPTION_SYNC_SECRET, in hex, of three lines with no final newline: `v1`, the timestamp ' +
        "and the body's SHA-256 in hex. A server with no secret accepts no signature",
    }),
  }),
};

export const FEED_DOCS = documented({
  operationId: 'getFeed',
  summary: "Fetch a subscription's document, and record the fetch",
  description:
    `A gateway that passes a fetch on adds its event as \`${EVENT_HEADER}\`: the JSON in base64url without padding. ` +
    'It signs that JSON, not its encoding, as it would a body. A signed GET is recorded as a batch of that event would ' +
    'be, and a signed HEAD is not recorded. If the signature is wrong or stale, or the event is malformed or for another ' +
    "feed, the request counts as a direct fetch from the sender's own address. A stale event is then not recorded " +
    'again in a batch. If its sender has already hung up, nothing is recorded now, and the batch counts.',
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
  description:
    `The body may have ${MAX_BATCH_BYTES / 1024} KiB. The batch commits whole before the answer, or not at all, so send ` +
    "it again after a 5xx. A repeat is acknowledged and not recorded again. A deleted user's event is acknowledged and " +
    'gets no record. An event whose key was never issued is left out of the answer. A malformed event refuses the whole ' +
    'batch, and so does a known id with other fields, with the `reason` `event_conflict`.',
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
  description: 'Sign an empty body.',
  response: {
    200: Type.Object({ subscriptions: Type.Array(Entry) }, { description: 'Success' }),
    ...refusalResponses(['invalid_signature', 'server_error', 'overloaded']),
  },
});
