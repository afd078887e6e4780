import Type from 'typebox';
import { named } from '../db/pages.ts';
import { type Operation, operation } from '../http/operation.ts';
import { next_cursor, PAGING, Strict } from '../http/schemas.ts';
import { isRefusal } from '../refusals.ts';
import type { Services } from '../services.ts';
import {
  Authorization,
  AuthorizationFilter,
  findAuthorization,
  findUnpooled,
  listAuthorizations,
  setStatus,
} from './authorizations.ts';
import { Code, CodeFilter, issueCodes, listCodes, NewCodes, Refund, refundOrder } from './codes.ts';
import { STORED_STATUSES } from './entitlements.ts';
import { Extension, extendAuthorization } from './extension.ts';

export const salesOperations = ({ wakeups }: Services): Operation[] => [
  operation({
    method: 'POST',
    path: '/admin/codes',
    summary: 'Issue codes. The same order gets the same codes again',
    scopes: ['admin'],
    orScope: 'orders',
    body: NewCodes,
    answer: Type.Object({ codes: Type.Array(Type.String()) }),
    refusals: ['product_not_found'],
    run: (tx, _, { body }) => issueCodes(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/codes',
    summary: 'List codes, and who used them',
    scopes: ['admin'],
    query: Strict({ ...CodeFilter.properties, ...PAGING }),
    answer: Type.Object({ codes: Type.Array(Code), next_cursor }),
    run: async (tx, _, { query }) => named('codes', await listCodes(tx, query)),
  }),
  operation({
    method: 'POST',
    path: '/admin/orders/:order_id/refund',
    summary: "Void an order's unused codes and mark its authorizations refunded",
    scopes: ['admin'],
    orScope: 'orders',
    answer: Refund,
    refusals: ['order_not_found'],
    handlesRepeats: true,
    run: (tx, _, { params }) => refundOrder(tx, wakeups, params.order_id),
  }),
  operation({
    method: 'GET',
    path: '/admin/authorizations',
    summary: 'List authorizations, or find a buyer by order or code',
    scopes: ['admin'],
    query: Strict({ ...AuthorizationFilter.properties, ...PAGING }),
    answer: Type.Object({ authorizations: Type.Array(Authorization), next_cursor }),
    run: async (tx, _, { query }) => named('authorizations', await listAuthorizations(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/authorizations/:id',
    summary: 'Show an authorization',
    scopes: ['admin'],
    answer: Authorization,
    refusals: ['authorization_not_found'],
    run: (tx, _, { params }) => findAuthorization(tx, params.id),
  }),
  operation({
    method: 'POST',
    path: '/admin/authorizations/:id/extend',
    summary: 'Add days to a timed authorization or a trial',
    scopes: ['admin'],
    body: Extension,
    answer: Authorization,
    refusals: ['authorization_not_found'],
    run: (tx, _, { params, body }) => extendAuthorization(tx, params.id, body.days),
  }),
  operation({
    method: 'PATCH',
    path: '/admin/authorizations/:id',
    summary: "Set an authorization's status. Any but active revokes its lease",
    scopes: ['admin'],
    body: Strict({ status: Type.Enum(STORED_STATUSES) }),
    answer: Authorization,
    refusals: ['authorization_not_found'],
    async run(tx, _, { params, body }) {
      const found = await findUnpooled(tx, params.id, 'Resize');
      if (isRefusal(found)) return found;
      await setStatus(tx, wakeups, [params.id], body.status);
      return findAuthorization(tx, params.id);
    },
  }),
];
