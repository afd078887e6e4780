/** What a pool's managers do for themselves. Staff make the same calls for any pool. */
import Type from 'typebox';
import { listOperation, operation } from '../../http/operation.ts';
import { Id, Name, Nothing, Nullable, Strict } from '../../http/schemas.ts';
import { Address } from '../../mail/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { listMembers, Member } from '../pools/members.ts';
import { findPool, Pool, PoolEntitlement } from '../pools/pools.ts';
import { listPoolSeats, PoolSeat } from '../pools/seats.ts';
import { Invitation, invite, join, listInvitations, withdrawInvitation } from './invitations.ts';
import { createPoolKey, listPoolKeys, PoolKey, revokePoolKey } from './keys.ts';
import { lockAsManager, refuseUnlessManager, removeFromTeam, setManager } from './managers.ts';

const MANAGERS = { scopes: ['license:activate'], orScope: 'admin', refusals: ['pool_not_found'] } as const;

export const teamOperations = ({ wakeups, publicUrl, settings }: Services) => [
  operation({
    route: 'POST /auth/pools/join',
    summary: 'Join a pool, with the `invitation` from its link',
    scopes: ['license:activate'],
    body: Strict({ invitation: Id }),
    answer: PoolEntitlement,
    refusals: ['invitation_not_found'],
    run: (tx, caller, { body }) => join(tx, caller, body.invitation),
  }),
  operation({
    ...MANAGERS,
    route: 'GET /auth/pools/:id',
    summary: 'Show a pool that you manage',
    answer: Pool,
    run: async (tx, caller, { params: { id } }) => (await refuseUnlessManager(tx, caller, id)) ?? findPool(tx, id),
  }),
  listOperation({
    ...MANAGERS,
    route: 'GET /auth/pools/:id/seats',
    summary: 'List who has each seat of a pool that you manage',
    rows: { seats: PoolSeat },
    read: async (tx, page, caller, { id }) =>
      (await refuseUnlessManager(tx, caller, id)) ?? listPoolSeats(tx, id, page),
  }),
  listOperation({
    ...MANAGERS,
    route: 'GET /auth/pools/:id/members',
    summary: 'List the members of a pool that you manage',
    rows: { members: Member },
    read: async (tx, page, caller, { id }) => (await refuseUnlessManager(tx, caller, id)) ?? listMembers(tx, id, page),
  }),
  operation({
    ...MANAGERS,
    route: 'PATCH /auth/pools/:id/members/:user_id',
    summary: 'Make a member a manager, or no longer one',
    body: Strict({ manager: Type.Boolean() }),
    answer: Pool,
    refusals: ['pool_not_found', 'user_not_found'],
    run: async (tx, caller, { params: { id, user_id }, body }) =>
      (await lockAsManager(tx, caller, id)) ?? setManager(tx, caller, id, user_id, body.manager),
  }),
  operation({
    ...MANAGERS,
    route: 'DELETE /auth/pools/:id/members/:user_id',
    summary: 'Remove a member of a pool that you manage, and revoke their leases',
    answer: Pool,
    run: async (tx, caller, { params: { id, user_id } }) =>
      (await lockAsManager(tx, caller, id)) ?? removeFromTeam(tx, wakeups, caller, id, user_id),
  }),
  operation({
    ...MANAGERS,
    route: 'POST /auth/pools/:id/invitations',
    summary: 'Make a link with which one person joins the pool, or with `email` mail it',
    description:
      'It lasts seven days, and ends when the manager who made it stops being one. A pool can have 1,000 open.',
    body: Strict({ email: Type.Optional(Address) }),
    refusals: ['pool_not_found', 'mail_not_configured', 'too_many_mails'],
    answer: Type.Object({
      ...Invitation.properties,
      url: Nullable(Type.String({ description: 'Null if it is mailed' })),
    }),
    run: async (tx, caller, { params: { id }, body }) =>
      (await lockAsManager(tx, caller, id)) ?? invite(tx, { publicUrl, settings }, caller, id, body.email),
  }),
  listOperation({
    ...MANAGERS,
    route: 'GET /auth/pools/:id/invitations',
    summary: "List a pool's open invitations",
    rows: { invitations: Invitation },
    read: async (tx, page, caller, { id }) =>
      (await refuseUnlessManager(tx, caller, id)) ?? listInvitations(tx, id, page),
  }),
  operation({
    ...MANAGERS,
    route: 'DELETE /auth/pools/:id/invitations/:invitation_id',
    summary: 'Withdraw an invitation',
    answer: Nothing,
    refusals: ['pool_not_found', 'invitation_not_found'],
    run: async (tx, caller, { params: { id, invitation_id } }) =>
      (await lockAsManager(tx, caller, id)) ?? withdrawInvitation(tx, id, invitation_id),
  }),
  operation({
    ...MANAGERS,
    route: 'POST /auth/pools/:id/keys',
    summary: "Make a key that only takes the pool's seats. It is shown only here",
    description:
      'The application must allow keys. A pool can have 100, and each outlives the manager who made it. A key keeps ' +
      'its 1,000 newest sign-ins, and older ones until they have been idle for a day.',
    body: Strict({ name: Name }),
    answer: Type.Object({ ...PoolKey.properties, key: Type.String() }),
    run: async (tx, caller, { params: { id }, body }) =>
      (await lockAsManager(tx, caller, id)) ?? createPoolKey(tx, id, body.name),
  }),
  listOperation({
    ...MANAGERS,
    route: 'GET /auth/pools/:id/keys',
    summary: "List a pool's keys",
    rows: { keys: PoolKey },
    read: async (tx, page, caller, { id }) => (await refuseUnlessManager(tx, caller, id)) ?? listPoolKeys(tx, id, page),
  }),
  operation({
    ...MANAGERS,
    route: 'DELETE /auth/pools/:id/keys/:key_id',
    summary: "Revoke a pool's key, with its sign-ins and leases",
    answer: Nothing,
    refusals: ['pool_not_found', 'pool_key_not_found'],
    run: async (tx, caller, { params: { id, key_id } }) =>
      (await lockAsManager(tx, caller, id)) ?? revokePoolKey(tx, wakeups, id, key_id),
  }),
];
