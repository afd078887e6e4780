import Type from 'typebox';
import { listOperation, operation } from '../../http/operation.ts';
import type { Services } from '../../runtime/services.ts';
import { activate, Redeemed } from './activation.ts';
import { Code, CodeFilter, issueCodes, listCodes, NewCodes } from './codes.ts';
import { codeAsSeenBy, TypedCode } from './format.ts';
import { replaceCode } from './keys.ts';

export const codeOperations = ({ wakeups }: Services) => [
  operation({
    route: 'POST /authorizations/activate',
    summary: "Turn a code into an authorization, or become the manager of a code's pool",
    description:
      'Letter case, spaces, line breaks, dashes and full-width characters make no difference. The same user gets ' +
      'the same `device` authorization again, in its present status. Any other repeat is `code_already_used`, ' +
      "unless the code is in use as a key, which this call claims. Another application's code is `code_not_found`.",
    scopes: ['license:activate'],
    body: Type.Object({ code: TypedCode }),
    answer: Redeemed,
    refusals: ['code_not_found', 'code_already_used', 'rate_limited'],
    run: (tx, caller, { body, address }) => activate(tx, wakeups, caller, body.code, address),
  }),
  operation({
    route: 'POST /admin/codes',
    summary: 'Issue codes. The same order gets the same codes again',
    description:
      'With an `order_id` it places an order with one item, named `default`. That id is then refused for another ' +
      'product or count.',
    orScope: 'orders',
    body: NewCodes,
    answer: Type.Object({ codes: Type.Array(Type.String()) }),
    refusals: ['product_not_found'],
    run: (tx, _, { body }) => issueCodes(tx, body),
  }),
  operation({
    route: 'POST /admin/codes/:id/replace',
    summary: "Replace a leaked key or unused code. The key's sign-ins end, and its devices are unbound",
    answer: Type.Object({ code: Type.String() }),
    refusals: ['code_not_found', 'code_already_used'],
    run: (tx, _, { params }) => replaceCode(tx, wakeups, params.id),
  }),
  listOperation({
    route: 'GET /admin/codes',
    orScope: 'support',
    summary: 'List codes, and who used them',
    query: CodeFilter,
    rows: { codes: Code },
    async read(tx, query, caller) {
      const page = await listCodes(tx, query);
      return { ...page, rows: page.rows.map((row) => ({ ...row, code: codeAsSeenBy(caller, row.code) })) };
    },
  }),
];
