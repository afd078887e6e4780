/** What people may do across applications. An application's token may not, so the API does not serve these. */
import Type, { type Static } from 'typebox';
import { refuse } from '../../basics/refusals.ts';
import { readPage } from '../../db/pages.ts';
import { listOperation, operation } from '../../http/operation.ts';
import { Name, Nullable, Strict } from '../../http/schemas.ts';
import { ownAccessOperations } from '../../identity/account-routes.ts';
import { codeGuess, countWrongGuess } from '../../identity/guesses.ts';
import { findUser } from '../../identity/users.ts';
import { ENTITLEMENT_FIELDS, Entitlement } from '../../licensing/authorizations/entitlements.ts';
import { activate, Redeemed } from '../../licensing/codes/activation.ts';
import { foldCode, TypedCode } from '../../licensing/codes/format.ts';
import { listOwnPools, OwnPool } from '../../licensing/pools/pools.ts';
import type { Services } from '../../runtime/services.ts';
import { deviceOperations } from './device-operations.ts';

const Licence = Type.Object({
  ...Entitlement.properties,
  product: Name,
  application: Name,
  max_devices: Type.Integer(),
  order_id: Nullable(Name),
});
export type Licence = Static<typeof Licence>;

const SELECT_LICENCES = `
  select ${ENTITLEMENT_FIELDS}, a.max_devices, p.name as product, app.name as application,
    (select order_id from codes where authorization_id = a.id)
  from authorizations a join products p on p.id = a.product_id join applications app on app.id = a.application_id`;

const LOCK_CODE = `
  select (select application_id from products where id = c.product_id), pool_redeemed or (authorization_id is not null
    and (select is_key from users where id = (select user_id from authorizations where id = c.authorization_id)) is not true) as used,
    (select user_id from authorizations where id = c.authorization_id) as owner
  from codes c where folded_code = $1
    and (select not disabled from applications where id = (select application_id from products where id = c.product_id))
  for update`;

const YOURS_ALREADY = 'You have redeemed this code already. Its licence is on this page.';
const REDEEMED_BEFORE = 'This code has been redeemed before. If that was you, sign in to the account that you used.';

export const accountOperations = ({ wakeups }: Services) => [
  listOperation({
    route: 'GET /console/licences',
    summary: 'List your authorizations for every application',
    scopes: ['license:read'],
    rows: { licences: Licence },
    read(tx, page, { userId }) {
      const where = { 'a.user_id = ? and a.pool_id is null': userId };
      return readPage<Licence>(tx, { select: SELECT_LICENCES, where, orderBy: 'a.id' }, page);
    },
  }),
  operation({
    route: 'POST /console/licences',
    summary: "Redeem any application's code. Nobody reinstalls here, so a repeat is refused",
    scopes: ['license:activate'],
    body: Strict({ code: TypedCode }),
    answer: Redeemed,
    handlesRepeats: true,
    async run(tx, caller, { body, address }) {
      // The user and then the code, in the order in which an activation locks them.
      const [, [code]] = await Promise.all([
        findUser(tx, caller.userId, { lock: true }),
        tx.query<{ application_id: string; used: boolean; owner: string | null }>(LOCK_CODE, [foldCode(body.code)]),
      ]);
      if (!code?.used)
        return activate(tx, wakeups, { ...caller, applicationId: code?.application_id ?? null }, body.code, address);
      const detail = code.owner === caller.userId ? YOURS_ALREADY : REDEEMED_BEFORE;
      return (await countWrongGuess(tx, codeGuess(address, caller.userId))) ?? refuse('code_already_used', { detail });
    },
  }),
  listOperation({
    route: 'GET /console/own-pools',
    summary: 'List the pools of which you are a member',
    scopes: ['license:read'],
    rows: { pools: OwnPool },
    read: (tx, page, { userId }) => listOwnPools(tx, userId, page),
  }),
  ...deviceOperations(wakeups),
  ...ownAccessOperations(wakeups),
];
