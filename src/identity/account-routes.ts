/** A user's own sign-ins and consents, and the same for admins over every user. */

import Type from 'typebox';
import { isRefusal, type Refusal, refuse } from '../basics/refusals.ts';
import { queryColumn, type Sql } from '../db/sql.ts';
import { type Caller, isAdmin, SCOPES } from '../http/caller.ts';
import { listOperation, operation } from '../http/operation.ts';
import { Id, Nothing, Nullable, Paged } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { Consent, listConsents } from './consents.ts';
import { revokeRow } from './revocation.ts';
import { listSignIns, SignIn } from './sign-ins.ts';
import { refuseUnlessCustomer, visibleRole } from './support.ts';
import { findUser, User } from './users.ts';

const ByUser = Paged({ user_id: Id });

/** An application must not learn of another vendor's, and a token that was issued for one job must not sign its user out. */
async function refuseProgram(sql: Sql, caller: Caller): Promise<Refusal | undefined> {
  if (isAdmin(caller)) return undefined;
  const fromLogin = await sql.query(
    "select from tokens t join sign_ins s on s.id = t.sign_in_id where t.id = $1 and s.kind = 'cli'",
    [caller.tokenId],
  );
  if (fromLogin.length > 0) return undefined;
  return refuse('insufficient_scope', { detail: 'This token cannot manage the account.', fix: 'leasehold login' });
}

/** The console serves these too, without `refuseCaller`: a browser's sign-in may manage its account. */
export const ownAccessOperations = (wakeups: Wakeups, refuseCaller?: typeof refuseProgram) => [
  listOperation({
    route: 'GET /account/sign-ins',
    summary: 'List your sign-ins',
    description:
      'This and the other calls for your own sign-ins and consents take a token from `leasehold login`, or one with the scope `admin`, so that no application learns of another.',
    scopes: [],
    rows: { sign_ins: SignIn },
    read: async (tx, query, caller) =>
      (await refuseCaller?.(tx, caller)) ?? listSignIns(tx, { ...query, user_id: caller.userId }),
  }),
  operation({
    route: 'DELETE /account/sign-ins/:id',
    summary: 'Revoke one of your sign-ins',
    description: 'Its tokens end with it. Applications stay signed in when a browser’s sign-in ends.',
    scopes: [],
    answer: Nothing,
    refusals: ['sign_in_not_found'],
    run: async (tx, caller, { params }) =>
      (await refuseCaller?.(tx, caller)) ?? revokeRow(tx, wakeups, 'sign_ins', params.id, caller.userId),
  }),
  listOperation({
    route: 'GET /account/consents',
    summary: 'List the applications that you have allowed',
    scopes: [],
    rows: { consents: Consent },
    read: async (tx, query, caller) =>
      (await refuseCaller?.(tx, caller)) ?? listConsents(tx, { ...query, user_id: caller.userId }),
  }),
  operation({
    route: 'DELETE /account/consents/:id',
    summary: 'Revoke one of your consents, with its sign-ins',
    scopes: [],
    answer: Nothing,
    refusals: ['consent_not_found'],
    run: async (tx, caller, { params }) =>
      (await refuseCaller?.(tx, caller)) ?? revokeRow(tx, wakeups, 'consents', params.id, caller.userId),
  }),
];

export const accountOperations = ({ wakeups }: Services) => [
  operation({
    route: 'GET /account',
    summary: "Show the token's user and scopes",
    scopes: [],
    answer: Type.Object({
      ...Type.Omit(User, ['email']).properties,
      application_id: Nullable(Id),
      scopes: Type.Array(Type.Enum(SCOPES)),
    }),
    run: async (tx, { userId, applicationId, scopes }) => {
      const user = await findUser(tx, userId);
      if (isRefusal(user)) return refuse('invalid_token');
      // No consent covers the address.
      const { email: _, ...shown } = user;
      return { ...shown, application_id: applicationId, scopes: [...scopes] };
    },
  }),
  ...ownAccessOperations(wakeups, refuseProgram),
  listOperation({
    route: 'GET /admin/sign-ins',
    orScope: 'support',
    summary: "List anyone's sign-ins",
    query: ByUser,
    rows: { sign_ins: SignIn },
    read: (tx, query, caller) => listSignIns(tx, { ...query, role: visibleRole(caller) }),
  }),
  operation({
    route: 'DELETE /admin/sign-ins/:id',
    orScope: 'support',
    summary: "Revoke anyone's sign-in",
    answer: Nothing,
    refusals: ['sign_in_not_found'],
    async run(tx, caller, { params }) {
      const [userId] = await queryColumn(tx, 'select user_id from sign_ins where id = $1', [params.id]);
      return (await refuseUnlessCustomer(tx, caller, userId)) ?? revokeRow(tx, wakeups, 'sign_ins', params.id);
    },
  }),
  listOperation({
    route: 'GET /admin/consents',
    summary: "List anyone's consents",
    query: ByUser,
    rows: { consents: Consent },
    read: listConsents,
  }),
  operation({
    route: 'DELETE /admin/consents/:id',
    summary: "Revoke anyone's consent, with its sign-ins",
    answer: Nothing,
    refusals: ['consent_not_found'],
    run: (tx, _, { params }) => revokeRow(tx, wakeups, 'consents', params.id),
  }),
];
