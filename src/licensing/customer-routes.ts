import Type from 'typebox';
import { named } from '../db/pages.ts';
import { readClock } from '../db/sql.ts';
import { type Operation, operation } from '../http/operation.ts';
import { Id, Nothing, next_cursor, PAGING, Time } from '../http/schemas.ts';
import { isRefusal } from '../refusals.ts';
import type { Services } from '../services.ts';
import { rfc3339 } from '../time.ts';
import { activate } from './activation.ts';
import { Binding, bindDevice, listBindings, unbindDevice } from './bindings.ts';
import { TypedCode } from './code-format.ts';
import { Entitlement, listEntitlements } from './entitlements.ts';
import { PoolEntitlement } from './pools/pools.ts';
import { Device } from './seats/requests.ts';
import { SEAT_REFUSALS } from './seats/routes.ts';
import { NewTrial, startTrial } from './trials.ts';

export const customerOperations = ({ wakeups }: Services): Operation[] => [
  operation({
    method: 'POST',
    path: '/authorizations/activate',
    summary: 'Turn a code into an authorization',
    scopes: ['license:activate'],
    body: Type.Object({ code: TypedCode }),
    answer: Entitlement,
    refusals: ['code_not_found', 'code_already_used', 'rate_limited'],
    run: (tx, caller, { body, address }) => activate(tx, caller, body.code, address),
  }),
  operation({
    method: 'POST',
    path: '/authorizations/trial',
    summary: "Start a product's trial, once for each user and device",
    scopes: ['license:activate'],
    body: NewTrial,
    answer: Entitlement,
    refusals: ['product_not_found', 'trial_not_offered', 'trial_already_used'],
    handlesRepeats: true,
    run: (tx, caller, { body }) => startTrial(tx, caller, body),
  }),
  operation({
    method: 'GET',
    path: '/auth/entitlements',
    summary: "List the user's pools and authorizations for this application, dead ones too",
    scopes: ['license:read'],
    query: Type.Object(PAGING),
    answer: Type.Object({
      server_time: Time,
      pools: Type.Array(PoolEntitlement),
      authorizations: Type.Array(Entitlement),
      next_cursor,
    }),
    async run(tx, caller, { query }) {
      const [now, page] = await Promise.all([readClock(tx), listEntitlements(tx, caller, query)]);
      return { server_time: rfc3339(now), ...page };
    },
  }),
  operation({
    method: 'POST',
    path: '/auth/bindings',
    summary: 'Bind a device',
    scopes: ['license:activate'],
    body: Device,
    answer: Type.Object({ binding_id: Id }),
    refusals: [...SEAT_REFUSALS, 'binding_limit_reached'],
    handlesRepeats: true,
    run: (tx, caller, { body }) => bindDevice(tx, caller, body),
  }),
  operation({
    method: 'GET',
    path: '/auth/bindings',
    summary: 'List the bound devices, and which one is running',
    scopes: ['license:read'],
    query: Type.Object({ authorization_id: Id, ...PAGING }),
    answer: Type.Object({ bindings: Type.Array(Binding), next_cursor }),
    refusals: ['authorization_not_found', 'unsupported_authorization_type'],
    async run(tx, caller, { query }) {
      const page = await listBindings(tx, caller, query);
      return isRefusal(page) ? page : named('bindings', page);
    },
  }),
  operation({
    method: 'DELETE',
    path: '/auth/bindings/:binding_id',
    summary: 'Unbind a device, and revoke its lease for good',
    scopes: ['license:activate'],
    answer: Nothing,
    refusals: ['binding_not_found'],
    run: (tx, caller, { params }) => unbindDevice(tx, wakeups, caller, params.binding_id),
  }),
];
