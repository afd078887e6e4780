import Type from 'typebox';
import { listOperation, operation } from '../http/operation.ts';
import { Nothing } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { revokeRow } from './revocation.ts';
import { findToken, issueToken, listTokens, NewToken, revokeMadeForOthers, Token, TokenFilter } from './tokens.ts';

export const tokenOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /admin/tokens',
    summary: 'Issue a token. It is shown only here',
    body: NewToken,
    answer: Type.Object({ ...Token.properties, access_token: Type.String() }),
    refusals: ['user_not_found', 'application_not_found'],
    run: (tx, caller, { body }) => issueToken(tx, body, caller.userId),
  }),
  listOperation({
    route: 'GET /admin/tokens',
    summary: 'List the tokens that admins have issued',
    query: TokenFilter,
    rows: { tokens: Token },
    read: listTokens,
  }),
  operation({
    route: 'GET /admin/tokens/:id',
    summary: 'Show a token, less its secret',
    answer: Token,
    refusals: ['token_not_found'],
    run: (tx, _, { params }) => findToken(tx, params.id),
  }),
  operation({
    route: 'DELETE /admin/tokens/:id',
    summary: 'Revoke a token',
    answer: Nothing,
    refusals: ['token_not_found'],
    run: (tx, _, { params }) => revokeRow(tx, wakeups, 'tokens', params.id),
  }),
  operation({
    route: 'DELETE /admin/users/:id/tokens-for-others',
    summary: 'Revoke every token that a user made for others',
    answer: Type.Object({ revoked: Type.Integer() }),
    run: (tx, _, { params }) => revokeMadeForOthers(tx, wakeups, params.id),
  }),
];
