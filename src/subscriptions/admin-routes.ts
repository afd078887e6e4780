import Type from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { named } from '../db/pages.ts';
import { operation } from '../http/operation.ts';
import { Id, Name, Nothing, next_cursor, PAGING, Strict } from '../http/schemas.ts';
import type { ClientType } from './feed.ts';
import { deleteRecords, FetchRecord, listRecords, RECORDS_KEPT } from './records.ts';
import { findSubscriber } from './subscribers.ts';
import {
  createSubscription,
  deleteSubscription,
  findSubscription,
  listSubscriptions,
  replaceDocuments,
  resetKey,
  Subscription,
} from './subscriptions.ts';

const MAX_DOCUMENT_CHARACTERS = 512 * 1024;
const bodyLimitBytes = 4 * 1024 * 1024;

const Document = Type.Optional(Type.String({ maxLength: MAX_DOCUMENT_CHARACTERS }));
const documents = Strict({ v2: Document, cat: Document } satisfies Record<ClientType, unknown>);
const SUBSCRIBER = { user_id: Type.Optional(Id), label: Type.Optional(Name) };
const IssuedKey = Type.Object({
  subscription_id: Id,
  key: Type.String({ description: 'Shown only here. The feeds are at `/sub/{client}/{key}`' }),
});

export const subscriptionOperations = [
  operation({
    method: 'POST',
    path: '/admin/subscriptions',
    summary: 'Make a subscription for a user or a bare label',
    scopes: ['admin'],
    body: Strict({ ...SUBSCRIBER, documents }),
    bodyLimitBytes,
    answer: IssuedKey,
    refusals: ['user_not_found', 'subscription_exists'],
    indexPlans: true,
    run: (tx, _, { body }) => createSubscription(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/subscriptions',
    summary: 'List subscriptions, or find that of a user or a label',
    scopes: ['admin'],
    query: Strict({ ...SUBSCRIBER, ...PAGING }),
    answer: Type.Object({ subscriptions: Type.Array(Subscription), next_cursor }),
    run: async (tx, _, { query }) => named('subscriptions', await listSubscriptions(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/subscriptions/:id',
    summary: 'Show a subscription and its documents',
    scopes: ['admin'],
    answer: Type.Object({ ...Subscription.properties, documents }),
    refusals: ['subscription_not_found'],
    run: (tx, _, { params }) => findSubscription(tx, params.id),
  }),
  operation({
    method: 'PUT',
    path: '/admin/subscriptions/:id/documents',
    summary: "Replace all of a subscription's documents",
    scopes: ['admin'],
    body: Strict({ documents }),
    bodyLimitBytes,
    answer: Nothing,
    refusals: ['subscription_not_found'],
    run: (tx, _, { params, body }) => replaceDocuments(tx, params.id, body.documents),
  }),
  operation({
    method: 'POST',
    path: '/admin/subscriptions/:id/reset',
    indexPlans: true,
    summary: "Replace a subscription's key",
    scopes: ['admin'],
    answer: IssuedKey,
    refusals: ['subscription_not_found'],
    run: (tx, _, { params }) => resetKey(tx, params.id),
  }),
  operation({
    method: 'DELETE',
    path: '/admin/subscriptions/:id',
    summary: 'End a subscription, keeping its key history, receipts and records',
    scopes: ['admin'],
    answer: Nothing,
    refusals: ['subscription_not_found'],
    run: (tx, _, { params }) => deleteSubscription(tx, params.id),
  }),
  operation({
    method: 'GET',
    path: '/admin/subscription-records',
    summary: `List the latest ${RECORDS_KEPT} fetches of a user or a label`,
    scopes: ['admin'],
    query: Strict({ ...SUBSCRIBER, ...PAGING }),
    answer: Type.Object({ records: Type.Array(FetchRecord), next_cursor }),
    refusals: ['user_not_found', 'subscription_not_found'],
    async run(tx, _, { query }) {
      const subscriberId = await findSubscriber(tx, query);
      return isRefusal(subscriberId) ? subscriberId : named('records', await listRecords(tx, subscriberId, query));
    },
  }),
  operation({
    method: 'DELETE',
    path: '/admin/subscription-records',
    summary: 'Delete the records of a user or a label, keeping the receipts',
    scopes: ['admin'],
    query: Strict(SUBSCRIBER),
    answer: Type.Object({ deleted: Type.Integer() }),
    refusals: ['user_not_found', 'subscription_not_found'],
    async run(tx, _, { query }) {
      const subscriberId = await findSubscriber(tx, query);
      return isRefusal(subscriberId) ? subscriberId : deleteRecords(tx, subscriberId);
    },
  }),
];
