import Type from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { named } from '../db/pages.ts';
import { type Feature, operation } from '../http/operation.ts';
import { Nothing, next_cursor, PAGING, Strict } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import {
  Delivery,
  DeliveryFilter,
  findDelivery,
  listDeliveries,
  MAX_RESENT,
  ping,
  resendDelivery,
  resendFailed,
} from './deliveries.ts';
import {
  createEndpoint,
  deleteEndpoint,
  Endpoint,
  EndpointChanges,
  EndpointWithSecret,
  findEndpoint,
  listEndpoints,
  NewEndpoint,
  replaceSecret,
  updateEndpoint,
} from './endpoints.ts';

const ON_ENDPOINT = { scopes: ['admin'], refusals: ['webhook_not_found'] } as const;
const ON_DELIVERY = { scopes: ['admin'], refusals: ['delivery_not_found'] } as const;

const endpointOperations = (wakeups: Wakeups) => [
  operation({
    method: 'POST',
    path: '/admin/webhooks',
    summary: 'Declare a webhook endpoint, and get its signing secret',
    scopes: ['admin'],
    body: NewEndpoint,
    answer: EndpointWithSecret,
    refusals: ['name_taken'],
    run: (tx, _, { body }) => createEndpoint(tx, wakeups, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/webhooks',
    summary: 'List webhook endpoints',
    scopes: ['admin'],
    query: Strict(PAGING),
    answer: Type.Object({ webhooks: Type.Array(Endpoint), next_cursor }),
    run: async (tx, _, { query }) => named('webhooks', await listEndpoints(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/webhooks/:id',
    summary: 'Show an endpoint, by id or name',
    ...ON_ENDPOINT,
    answer: Endpoint,
    run: (tx, _, { params }) => findEndpoint(tx, params.id),
  }),
  operation({
    method: 'PATCH',
    path: '/admin/webhooks/:id',
    summary: 'Move or disable an endpoint, or choose its events',
    ...ON_ENDPOINT,
    body: EndpointChanges,
    answer: Endpoint,
    run: (tx, _, { params, body }) => updateEndpoint(tx, params.id, body),
  }),
  operation({
    method: 'DELETE',
    path: '/admin/webhooks/:id',
    summary: 'Delete an endpoint and its deliveries',
    ...ON_ENDPOINT,
    answer: Nothing,
    run: (tx, _, { params }) => deleteEndpoint(tx, params.id),
  }),
  operation({
    method: 'POST',
    path: '/admin/webhooks/:id/secret',
    summary: "Replace an endpoint's signing secret",
    ...ON_ENDPOINT,
    answer: EndpointWithSecret,
    run: (tx, _, { params }) => replaceSecret(tx, params.id),
  }),
];

const deliveryOperations = [
  operation({
    method: 'POST',
    path: '/admin/webhooks/:id/ping',
    summary: 'Send an endpoint a `ping` event',
    ...ON_ENDPOINT,
    answer: Delivery,
    run: (tx, _, { params }) => ping(tx, params.id),
  }),
  operation({
    method: 'POST',
    path: '/admin/webhooks/:id/resend',
    summary: `Send an endpoint's failed deliveries again, the oldest ${MAX_RESENT} at most`,
    ...ON_ENDPOINT,
    answer: Type.Object({ resent: Type.Integer() }),
    run: (tx, _, { params }) => resendFailed(tx, params.id),
  }),
  operation({
    method: 'GET',
    path: '/admin/deliveries',
    summary: 'List webhook deliveries',
    ...ON_ENDPOINT,
    query: Strict({ ...DeliveryFilter.properties, ...PAGING }),
    answer: Type.Object({ deliveries: Type.Array(Delivery), next_cursor }),
    async run(tx, _, { query }) {
      const page = await listDeliveries(tx, query);
      return isRefusal(page) ? page : named('deliveries', page);
    },
  }),
  operation({
    method: 'GET',
    path: '/admin/deliveries/:id',
    summary: 'Show a delivery',
    ...ON_DELIVERY,
    answer: Delivery,
    run: (tx, _, { params }) => findDelivery(tx, params.id),
  }),
  operation({
    method: 'POST',
    path: '/admin/deliveries/:id/resend',
    summary: 'Send a delivery again now',
    ...ON_DELIVERY,
    answer: Delivery,
    run: (tx, _, { params }) => resendDelivery(tx, params.id),
  }),
];

export function webhooks({ wakeups }: Services) {
  return { operations: [...endpointOperations(wakeups), ...deliveryOperations] } satisfies Feature;
}
