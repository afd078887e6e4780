import Type from 'typebox';
import { named } from '../../db/pages.ts';
import { operation } from '../../http/operation.ts';
import { Nothing, next_cursor, PAGING, Strict } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { Extension, extendPool } from '../authorizations/extension.ts';
import { addMembers, listMembers, Member, MemberIds, removeMember } from './members.ts';
import { findPool, listPools, Pool, PoolFilter, refuseMissingPool } from './pools.ts';
import { createPool, deletePool, listPoolSeats, NewPool, PoolChanges, PoolSeat, updatePool } from './seats.ts';

/** Room for the most `member_ids`, each on an indented line. */
const MEMBER_IDS_BYTES = 512 * 1024;

export const poolOperations = ({ wakeups }: Services) => [
  operation({
    method: 'POST',
    path: '/admin/pools',
    summary: 'Make a pool of seats that its members share',
    scopes: ['admin'],
    body: NewPool,
    bodyLimitBytes: MEMBER_IDS_BYTES,
    answer: Pool,
    refusals: ['product_not_found', 'user_not_found', 'unsupported_authorization_type'],
    run: (tx, _, { body }) => createPool(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/pools',
    summary: 'List pools',
    scopes: ['admin'],
    query: Strict({ ...PoolFilter.properties, ...PAGING }),
    answer: Type.Object({ pools: Type.Array(Pool), next_cursor }),
    run: async (tx, _, { query }) => named('pools', await listPools(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/pools/:id',
    summary: 'Show a pool',
    scopes: ['admin'],
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params }) => findPool(tx, params.id),
  }),
  operation({
    method: 'PATCH',
    path: '/admin/pools/:id',
    summary: "Change a pool's name or its number of seats. Open windows stay open",
    scopes: ['admin'],
    body: PoolChanges,
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params, body }) => updatePool(tx, wakeups, params.id, body),
  }),
  operation({
    method: 'DELETE',
    path: '/admin/pools/:id',
    summary: 'Delete a pool, and revoke its leases. Open windows stay open',
    scopes: ['admin'],
    answer: Nothing,
    refusals: ['pool_not_found'],
    run: (tx, _, { params }) => deletePool(tx, wakeups, params.id),
  }),
  operation({
    method: 'POST',
    path: '/admin/pools/:id/extend',
    summary: 'Add days to a timed pool',
    scopes: ['admin'],
    body: Extension,
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params, body }) => extendPool(tx, params.id, body.days),
  }),
  operation({
    method: 'GET',
    path: '/admin/pools/:id/seats',
    summary: "List a pool's seats, and who holds them",
    scopes: ['admin'],
    query: Strict(PAGING),
    answer: Type.Object({ seats: Type.Array(PoolSeat), next_cursor }),
    refusals: ['pool_not_found'],
    async run(tx, _, { params, query }) {
      const [missing, page] = await Promise.all([
        refuseMissingPool(tx, params.id),
        listPoolSeats(tx, params.id, query),
      ]);
      return missing ?? named('seats', page);
    },
  }),
  operation({
    method: 'GET',
    path: '/admin/pools/:id/members',
    summary: "List a pool's members",
    scopes: ['admin'],
    query: Strict(PAGING),
    answer: Type.Object({ members: Type.Array(Member), next_cursor }),
    refusals: ['pool_not_found'],
    async run(tx, _, { params, query }) {
      const [missing, page] = await Promise.all([refuseMissingPool(tx, params.id), listMembers(tx, params.id, query)]);
      return missing ?? named('members', page);
    },
  }),
  operation({
    method: 'POST',
    path: '/admin/pools/:id/members',
    summary: 'Add members to a pool',
    scopes: ['admin'],
    body: Strict({ member_ids: MemberIds }),
    bodyLimitBytes: MEMBER_IDS_BYTES,
    answer: Pool,
    refusals: ['pool_not_found', 'user_not_found'],
    run: (tx, _, { params, body }) => addMembers(tx, params.id, body.member_ids),
  }),
  operation({
    method: 'DELETE',
    path: '/admin/pools/:id/members/:user_id',
    summary: 'Remove a member, and revoke their leases. Open windows stay open',
    scopes: ['admin'],
    answer: Pool,
    refusals: ['pool_not_found'],
    run: (tx, _, { params }) => removeMember(tx, wakeups, params.id, params.user_id),
  }),
];
