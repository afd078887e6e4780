import Type from 'typebox';
import { named } from '../db/pages.ts';
import { operation } from '../http/operation.ts';
import { Id, Nothing, next_cursor, PAGING, Strict } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { findToken, issueToken, listTokens, NewToken, revokeToken, Token } from './tokens.ts';

export const tokenOperations = ({ wakeups }: Services) => [
  operation({
    method: 'POST',
    path: '/admin/tokens',
    summary: 'Issue a token, which is shown only here',
    scopes: ['admin'],
    body: NewToken,
    answer: Type.Object({ ...Token.properties, access_token: Type.String() }),
    refusals: ['user_not_found', 'application_not_found'],
    run: (tx, _, { body }) => issueToken(tx, body),
  }),
  operation({
    method: 'GET',
    path: '/admin/tokens',
    summary: 'List the tokens that admins have issued',
    scopes: ['admin'],
    query: Strict({ user_id: Type.Optional(Id), ...PAGING }),
    answer: Type.Object({ tokens: Type.Array(Token), next_cursor }),
    run: async (tx, _, { query }) => named('tokens', await listTokens(tx, query)),
  }),
  operation({
    method: 'GET',
    path: '/admin/tokens/:id',
    summary: 'Show a token, less its secret',
    scopes: ['admin'],
    answer: Token,
    refusals: ['token_not_found'],
    run: (tx, _, { params }) => findToken(tx, params.id),
  }),
  operation({
    method: 'DELETE',
    path: '/admin/tokens/:id',
    summary: 'Revoke a token',
    scopes: ['admin'],
    answer: Nothing,
    refusals: ['token_not_found'],
    run: (tx, _, { params }) => revokeToken(tx, wakeups, params.id),
  }),
];
