import { listOperation, operation } from '../../http/operation.ts';
import { Nothing, Strict } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { Extension, extendPool } from '../authorizations/extension.ts';
import { addMembers, listMembers, Member, MemberIds, removeMember } from './members.ts';
import { findPool, listPools, Pool, PoolFilter, refuseMissingPool } from './pools.ts';
import { createPool, deletePool, listPoolSeats, NewPool, PoolChanges, PoolSeat, updatePool } from './seats.ts';

/** Room for the most `member_ids`, each on an indented line. */
const MEMBER_IDS_BYTES = 512 * 1024;

export const poolOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /admin/pools',
    summary: 'Make a pool of seats that its members share',
    description:
      "The product must be of the type `device`. The pool is `expired` once the product's days have passed, and " +
      '`disabled` while it has no seats. A body with `member_ids` can have 512 KiB.',
    body: NewPool,
    bodyLimitBytes: MEMBER_IDS_BYTES,
    answer: Pool,
    refusals: ['product_not_found', 'user_not_found', 'unsupported_authorization_type'],
    run: (tx, _, { body }) => createPool(tx, body),
  }),
  listOperation({
    route: 'GET /admin/pools',
    orScope: 'support',
    summary: 'List pools',
    query: PoolFilter,
    rows: { pools: Pool },
    read: listPools,
  }),
  operation({
    route: 'GET /admin/pools/:id',
    orScope: 'support',
    summary: 'Show a pool',
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params }) => findPool(tx, params.id),
  }),
  operation({
    route: 'PATCH /admin/pools/:id',
    summary: "Change a pool's name or its number of seats. Open windows stay open",
    description:
      'Lowering `seats` removes free seats first, then those with the earliest deadlines, whose holders get ' +
      '`authorization_inactive` and can still release. Raising it brings those seats back first. To pause a pool, ' +
      'set 0.',
    body: PoolChanges,
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params, body }) => updatePool(tx, wakeups, params.id, body),
  }),
  operation({
    route: 'DELETE /admin/pools/:id',
    summary: 'Delete a pool, and revoke its leases. Open windows stay open',
    description: 'Its seats keep their timelines.',
    answer: Nothing,
    refusals: ['pool_not_found'],
    run: (tx, _, { params }) => deletePool(tx, wakeups, params.id),
  }),
  operation({
    route: 'POST /admin/pools/:id/extend',
    summary: 'Add days to a timed pool',
    body: Extension,
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params, body }) => extendPool(tx, params.id, body.days),
  }),
  listOperation({
    route: 'GET /admin/pools/:id/seats',
    orScope: 'support',
    summary: "List a pool's seats, and who holds them",
    rows: { seats: PoolSeat },
    refusals: ['pool_not_found'],
    read: async (tx, page, _, { id }) => (await refuseMissingPool(tx, id)) ?? listPoolSeats(tx, id, page),
  }),
  listOperation({
    route: 'GET /admin/pools/:id/members',
    orScope: 'support',
    summary: "List a pool's members",
    rows: { members: Member },
    refusals: ['pool_not_found'],
    read: async (tx, page, _, { id }) => (await refuseMissingPool(tx, id)) ?? listMembers(tx, id, page),
  }),
  operation({
    route: 'POST /admin/pools/:id/members',
    summary: 'Add members to a pool',
    body: Strict({ member_ids: MemberIds }),
    bodyLimitBytes: MEMBER_IDS_BYTES,
    answer: Pool,
    refusals: ['pool_not_found', 'user_not_found'],
    run: (tx, _, { params, body }) => addMembers(tx, params.id, body.member_ids),
  }),
  operation({
    route: 'DELETE /admin/pools/:id/members/:user_id',
    summary: 'Remove a member, and revoke their leases. Open windows stay open',
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params }) => removeMember(tx, wakeups, params.id, params.user_id),
  }),
];
