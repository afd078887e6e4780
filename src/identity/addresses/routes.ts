import { operation } from '../../http/operation.ts';
import { Nothing } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { setAddress } from './addresses.ts';

export const addressOperations = ({ settings }: Services) => [
  operation({
    route: 'DELETE /admin/users/:id/email',
    summary: "Remove a user's verified address. Only they can add one",
    description: 'The address is told by mail, as it is when its user replaces it.',
    answer: Nothing,
    refusals: ['user_not_found'],
    run: (tx, _, { params }) => setAddress(tx, settings, params.id, null),
  }),
];
