import { operation } from '../../http/operation.ts';
import { Nothing, Strict } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { resetFactor } from './factors.ts';
import { Policy, readPolicy, setPolicy } from './policy.ts';

export const factorOperations = ({ wakeups }: Services) => [
  operation({
    route: 'DELETE /admin/users/:id/second-factor',
    summary: "Remove a user's lost second factor, and sign their browsers and command lines out",
    description: 'It also ends their password links, so make a new link afterwards.',
    answer: Nothing,
    refusals: ['user_not_found', 'second_factor_not_found'],
    run: (tx, _, { params }) => resetFactor(tx, wakeups, params.id),
  }),
  operation({
    route: 'GET /admin/sign-in-policy',
    summary: 'Show whether staff must have a second factor',
    answer: Policy,
    run: (tx) => readPolicy(tx),
  }),
  operation({
    route: 'PUT /admin/sign-in-policy',
    summary: 'Require a second factor of staff, which signs out those who have none, or stop requiring it',
    body: Strict({ staff_need_second_factor: Policy.properties.staff_need_second_factor }),
    answer: Policy,
    handlesRepeats: true,
    run: (tx, _, { body }) => setPolicy(tx, wakeups, body.staff_need_second_factor),
  }),
];
