import Type from 'typebox';
import { refuse } from '../../basics/refusals.ts';
import { listOperation, operation } from '../../http/operation.ts';
import { Id, Nothing, Nullable, PAGING } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { Device } from '../seats/requests.ts';
import { checkOwnSeat } from '../seats/rights.ts';
import { SEAT_REFUSALS } from '../seats/routes.ts';
import { Binding, bindDevice, listBindings, unbindAsStaff, unbindDevice } from './bindings.ts';

export const bindingOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /auth/bindings',
    summary: 'Bind a device',
    scopes: ['license:activate'],
    body: Device,
    answer: Type.Object({ binding_id: Id }),
    refusals: [...SEAT_REFUSALS, 'binding_limit_reached'],
    run: (tx, caller, { body }) => bindDevice(tx, caller, body),
  }),
  listOperation({
    route: 'GET /auth/bindings',
    summary: 'List the bound devices, and which one is running',
    scopes: ['license:read'],
    query: Type.Object({ authorization_id: Id, ...PAGING }),
    rows: { bindings: Binding },
    refusals: ['authorization_not_found', 'unsupported_authorization_type'],
    read: (tx, query, caller) =>
      listBindings(tx, query.authorization_id, query, (found) => checkOwnSeat(caller, found)),
  }),
  operation({
    route: 'DELETE /auth/bindings/:binding_id',
    summary: 'Unbind a device, and revoke its lease for good',
    scopes: ['license:activate'],
    answer: Nothing,
    refusals: ['binding_not_found', 'transfer_limit_reached'],
    run: (tx, caller, { params }) => unbindDevice(tx, wakeups, caller, params.binding_id),
  }),
  listOperation({
    route: 'GET /admin/authorizations/:id/bindings',
    orScope: 'support',
    summary: "List anyone's bound devices, and which one is running",
    rows: { bindings: Binding },
    refusals: ['authorization_not_found', 'unsupported_authorization_type'],
    read: (tx, page, _, { id }) => listBindings(tx, id, page, (found) => found ?? refuse('authorization_not_found')),
  }),
  operation({
    route: 'DELETE /admin/bindings/:id',
    orScope: 'support',
    summary: "Unbind anyone's device. Its lease is revoked, whatever the limit on transfers",
    answer: Type.Object({ authorization_id: Id, user_id: Nullable(Id) }),
    refusals: ['binding_not_found'],
    run: (tx, caller, { params }) => unbindAsStaff(tx, wakeups, caller, params.id),
  }),
];
