import Type from 'typebox';
import { rfc3339 } from '../../basics/time.ts';
import { readNow } from '../../db/sql.ts';
import { listOperation, operation } from '../../http/operation.ts';
import { next_cursor, PAGING, Time } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { resetTransfers } from '../bindings/transfer-limit.ts';
import { PoolEntitlement } from '../pools/pools.ts';
import { Target } from '../seats/requests.ts';
import { Authorization, AuthorizationFilter, findAuthorization, listAuthorizations } from './authorizations.ts';
import { Availability, readAvailability } from './availability.ts';
import { AuthorizationChanges, changeAuthorization } from './changes.ts';
import { Entitlement, listEntitlements } from './entitlements.ts';
import { Extension, extendAuthorization } from './extension.ts';
import { NewTrial, startTrial } from './trials.ts';

export const authorizationOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /authorizations/trial',
    summary: "Start a product's trial, once for each user and device",
    description:
      "A user who has had this product's trial gets it again, in its present status. The device matters only at the " +
      'start: the trial then moves like any licence.',
    scopes: ['license:activate'],
    body: NewTrial,
    answer: Entitlement,
    refusals: ['product_not_found', 'trial_not_offered', 'trial_already_used'],
    handlesRepeats: true,
    run: (tx, caller, { body }) => startTrial(tx, caller, body),
  }),
  operation({
    route: 'GET /auth/entitlements',
    summary: "List the user's pools and authorizations for this application, dead ones too",
    description: 'Pools come first, and `limit` counts both lists.',
    scopes: ['license:read'],
    query: Type.Object({ ...PAGING, device_id: Type.Optional(Target.properties.device_id) }),
    answer: Type.Object({
      server_time: Time,
      pools: Type.Array(PoolEntitlement),
      authorizations: Type.Array(Entitlement),
      availability: Type.Optional(Type.Record(Type.String(), Availability, { description: 'By id' })),
      next_cursor,
    }),
    async run(tx, caller, { query }) {
      const [now, page] = await Promise.all([readNow(tx), listEntitlements(tx, caller, query)]);
      const answer = { server_time: rfc3339(now), ...page };
      if (query.device_id === undefined) return answer;
      const ids = [...page.pools.map((row) => row.pool_id), ...page.authorizations.map((row) => row.authorization_id)];
      return { ...answer, availability: Object.fromEntries(await readAvailability(tx, ids, query.device_id)) };
    },
  }),
  listOperation({
    route: 'GET /admin/authorizations',
    orScope: 'support',
    summary: 'List authorizations, or find a buyer by order or code',
    query: AuthorizationFilter,
    rows: { authorizations: Authorization },
    read: listAuthorizations,
  }),
  operation({
    route: 'GET /admin/authorizations/:id',
    orScope: 'support',
    summary: 'Show an authorization',
    answer: Authorization,
    refusals: ['authorization_not_found'],
    run: (tx, _, { params }) => findAuthorization(tx, params.id),
  }),
  operation({
    route: 'POST /admin/authorizations/:id/extend',
    summary: 'Add days to a timed authorization or a trial',
    description:
      'The end may reach 100 years ahead, and a running program keeps its lease. With an `Idempotency-Key`, such as ' +
      "the payment's id, the days are added once. One with no end is `invalid_request`, as is a pool's seat.",
    body: Extension,
    answer: Authorization,
    refusals: ['authorization_not_found'],
    run: (tx, _, { params, body }) => extendAuthorization(tx, params.id, body.days),
  }),
  operation({
    route: 'DELETE /admin/authorizations/:id/transfers',
    summary: "Start the count for the product's `max_transfers` afresh",
    answer: Authorization,
    refusals: ['authorization_not_found'],
    run(tx, _, { params }) {
      resetTransfers(tx, params.id);
      return findAuthorization(tx, params.id);
    },
  }),
  operation({
    route: 'PATCH /admin/authorizations/:id',
    summary:
      "Change an authorization's status, product, owner or end. A new owner or any status but active revokes its lease",
    description: "Restoring the status brings no lease back. A pool's seat is `invalid_request`: change the pool.",
    body: AuthorizationChanges,
    answer: Authorization,
    refusals: ['authorization_not_found', 'user_not_found', 'product_not_found'],
    run: (tx, _, { params, body }) => changeAuthorization(tx, wakeups, params.id, body),
  }),
];
