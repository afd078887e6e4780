import Type from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { named } from '../db/pages.ts';
import { operation } from '../http/operation.ts';
import { Id, Nullable, next_cursor, PAGING, Strict } from '../http/schemas.ts';
import { findUser } from '../identity/users.ts';
import type { Desk } from './answer.ts';
import { Prefix, Reason, Ttl } from './requests.ts';
import { declareSpace, listSpaces, Space } from './spaces.ts';
import { startRun } from './start.ts';

export function adminOperations(desk: Desk) {
  return [
    operation({
      method: 'POST',
      path: '/admin/spaces',
      summary: 'Declare a space for keys',
      scopes: ['admin'],
      body: Strict({ prefix: Prefix, max_ttl_seconds: Type.Optional(Nullable(Ttl)) }),
      answer: Space,
      refusals: ['space_conflict'],
      run: (tx, _, { body }) => declareSpace(tx, body),
    }),
    operation({
      method: 'GET',
      path: '/admin/spaces',
      summary: 'List spaces',
      scopes: ['admin'],
      query: Strict(PAGING),
      answer: Type.Object({ spaces: Type.Array(Space), next_cursor }),
      run: async (tx, _, { query }) => named('spaces', await listSpaces(tx, query)),
    }),
    operation({
      method: 'POST',
      path: '/admin/registrations',
      summary: 'Give a prefix to a user, whether or not it has an owner',
      scopes: ['admin'],
      body: Strict({ prefix: Prefix, owner_id: Id, reason: Reason }),
      answer: Type.Object({ prefix: Type.String(), owner_id: Id, previous_owner_id: Nullable(Id), run_id: Id }),
      refusals: ['user_not_found', 'lease_unavailable'],
      async run(tx, caller, { body }) {
        const { prefix, owner_id } = body;
        const owner = await findUser(tx, owner_id);
        if (isRefusal(owner)) return owner;
        const run = await startRun(tx, desk, caller, { requests: [{ op: 'assign', ...body }] });
        if (isRefusal(run)) return run;
        const previous = run.lease_context.registrations.find((each) => each.prefix === prefix);
        return { prefix, owner_id, previous_owner_id: previous?.owner?.user_id ?? null, run_id: run.run_id };
      },
    }),
  ];
}
