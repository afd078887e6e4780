import Type from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import { named } from '../../db/pages.ts';
import { operation } from '../../http/operation.ts';
import { Id, Nothing, next_cursor, PAGING } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { Device } from '../seats/requests.ts';
import { SEAT_REFUSALS } from '../seats/routes.ts';
import { Binding, bindDevice, listBindings, unbindDevice } from './bindings.ts';

export const bindingOperations = ({ wakeups }: Services) => [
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
