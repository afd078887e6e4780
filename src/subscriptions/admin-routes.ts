import Type from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { listOperation, operation } from '../http/operation.ts';
import { Id, Name, Nothing, PAGING, Strict } from '../http/schemas.ts';
import type { ClientType } from './feed.ts';
import { deleteRecords, FetchRecord, listRecords, RECORDS_KEPT } from './records.ts';
import { findSubscriber } from './subscribers.ts';
import {
  createSubscription,
  deleteSubscription,
  findSubscription,
  IssuedKey,
  listSubscriptions,
  replaceDocuments,
  resetKey,
  Subscription,
} from './subscriptions.ts';

const MAX_DOCUMENT_CHARACTERS = 512 * 1024;
const bodyLimitBytes = 4 * 1024 * 1024;

const Document = Type.Optional(
  Type.String({ maxLength: MAX_DOCUMENT_CHARACTERS, description: 'Served as text/plain, and never cached' }),
);
const documents = Strict({ v2: Document, cat: Document } satisfies Record<ClientType, unknown>);
const SUBSCRIBER = { user_id: Type.Optional(Id), label: Type.Optional(Name) };

export const subscriptionOperations = [
  operation({
    route: 'POST /admin/subscriptions',
    summary: 'Make a subscription for a user or a bare label',
    description:
      'A user has at most one. A label is never issued twice, in any letter case, even after a deletion, and has nothing ' +
      'to do with a user of the same name. The request may have 4 MiB.',
    body: Strict({ ...SUBSCRIBER, documents }),
    bodyLimitBytes,
    answer: IssuedKey,
    refusals: ['user_not_found', 'subscription_exists'],
    indexPlans: true,
    run: (tx, _, { body }) => createSubscription(tx, body),
  }),
  listOperation({
    route: 'GET /admin/subscriptions',
    summary: 'List subscriptions, or find that of a user or a label',
    query: Strict({ ...SUBSCRIBER, ...PAGING }),
    rows: { subscriptions: Subscription },
    read: listSubscriptions,
  }),
  operation({
    route: 'GET /admin/subscriptions/:id',
    summary: 'Show a subscription and its documents',
    answer: Type.Object({ ...Subscription.properties, documents }),
    refusals: ['subscription_not_found'],
    run: (tx, _, { params }) => findSubscription(tx, params.id),
  }),
  operation({
    route: 'PUT /admin/subscriptions/:id/documents',
    summary: "Replace all of a subscription's documents",
    body: Strict({ documents }),
    bodyLimitBytes,
    answer: Nothing,
    refusals: ['subscription_not_found'],
    run: (tx, _, { params, body }) => replaceDocuments(tx, params.id, body.documents),
  }),
  operation({
    route: 'POST /admin/subscriptions/:id/reset',
    indexPlans: true,
    summary: "Replace a subscription's key",
    answer: IssuedKey,
    refusals: ['subscription_not_found'],
    run: (tx, _, { params }) => resetKey(tx, params.id),
  }),
  operation({
    route: 'DELETE /admin/subscriptions/:id',
    summary: 'End a subscription, keeping its key history, receipts and records',
    answer: Nothing,
    refusals: ['subscription_not_found'],
    run: (tx, _, { params }) => deleteSubscription(tx, params.id),
  }),
  listOperation({
    route: 'GET /admin/subscription-records',
    summary: `List the latest ${RECORDS_KEPT} fetches of a user or a label, by time and then event id`,
    query: Strict({ ...SUBSCRIBER, ...PAGING }),
    rows: { records: FetchRecord },
    refusals: ['user_not_found', 'subscription_not_found'],
    async read(tx, query) {
      const subscriberId = await findSubscriber(tx, query);
      return isRefusal(subscriberId) ? subscriberId : listRecords(tx, subscriberId, query);
    },
  }),
  operation({
    route: 'DELETE /admin/subscription-records',
    summary: 'Delete the records of a user or a label, keeping the receipts',
    query: Strict(SUBSCRIBER),
    answer: Type.Object({ deleted: Type.Integer() }),
    refusals: ['user_not_found', 'subscription_not_found'],
    async run(tx, _, { query }) {
      const subscriberId = await findSubscriber(tx, query);
      return isRefusal(subscriberId) ? subscriberId : deleteRecords(tx, subscriberId);
    },
  }),
];
