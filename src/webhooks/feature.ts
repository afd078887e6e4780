import Type from 'typebox';
import { type Feature, listOperation, operation } from '../http/operation.ts';
import { Nothing } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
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

const webhookOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /admin/webhooks',
    summary: 'Declare a webhook endpoint, and get its signing secret',
    body: NewEndpoint,
    answer: EndpointWithSecret,
    refusals: ['name_taken'],
    run: (tx, _, { body }) => createEndpoint(tx, wakeups, body),
  }),
  listOperation({
    route: 'GET /admin/webhooks',
    summary: 'List webhook endpoints',
    rows: { webhooks: Endpoint },
    read: listEndpoints,
  }),
  operation({
    route: 'GET /admin/webhooks/:id',
    summary: 'Show an endpoint, by id or name',
    refusals: ['webhook_not_found'],
    answer: Endpoint,
    run: (tx, _, { params }) => findEndpoint(tx, params.id),
  }),
  operation({
    route: 'PATCH /admin/webhooks/:id',
    summary: 'Move or disable an endpoint, or choose its events',
    refusals: ['webhook_not_found'],
    body: EndpointChanges,
    answer: Endpoint,
    run: (tx, _, { params, body }) => updateEndpoint(tx, params.id, body),
  }),
  operation({
    route: 'DELETE /admin/webhooks/:id',
    summary: 'Delete an endpoint and its deliveries',
    refusals: ['webhook_not_found'],
    answer: Nothing,
    run: (tx, _, { params }) => deleteEndpoint(tx, params.id),
  }),
  operation({
    route: 'POST /admin/webhooks/:id/secret',
    summary: "Replace an endpoint's signing secret",
    refusals: ['webhook_not_found'],
    answer: EndpointWithSecret,
    run: (tx, _, { params }) => replaceSecret(tx, params.id),
  }),
  operation({
    route: 'POST /admin/webhooks/:id/ping',
    summary: 'Send an endpoint a `ping` event',
    refusals: ['webhook_not_found'],
    answer: Delivery,
    run: (tx, _, { params }) => ping(tx, params.id),
  }),
  operation({
    route: 'POST /admin/webhooks/:id/resend',
    summary: `Send an endpoint's failed deliveries again, the oldest ${MAX_RESENT} at most`,
    refusals: ['webhook_not_found'],
    answer: Type.Object({ resent: Type.Integer() }),
    run: (tx, _, { params }) => resendFailed(tx, params.id),
  }),
  listOperation({
    route: 'GET /admin/deliveries',
    summary: 'List webhook deliveries',
    refusals: ['webhook_not_found'],
    query: DeliveryFilter,
    rows: { deliveries: Delivery },
    read: listDeliveries,
  }),
  operation({
    route: 'GET /admin/deliveries/:id',
    summary: 'Show a delivery',
    refusals: ['delivery_not_found'],
    answer: Delivery,
    run: (tx, _, { params }) => findDelivery(tx, params.id),
  }),
  operation({
    route: 'POST /admin/deliveries/:id/resend',
    summary: 'Send a delivery again now',
    refusals: ['delivery_not_found'],
    answer: Delivery,
    run: (tx, _, { params }) => resendDelivery(tx, params.id),
  }),
];

export function webhooks(services: Services) {
  return { operations: webhookOperations(services) } satisfies Feature;
}
