/** Authorizations as an admin sees and changes them. */

import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { type Page, readPage } from '../../db/pages.ts';
import { queryOr, type Sql } from '../../db/sql.ts';
import { FencingToken, Id, Name, Nullable, Paged } from '../../http/schemas.ts';
import { Address } from '../../mail/schemas.ts';
import { foldCode, TypedCode } from '../codes/format.ts';
import { WINDOW, WINDOW_FIELDS } from '../seats/windows.ts';
import { ENTITLEMENT_FIELDS, Entitlement, PRESENT_STATUS } from './entitlements.ts';

export const Authorization = Type.Object({
  ...Entitlement.properties,
  pool_id: Nullable(Id),
  max_devices: Type.Integer({ description: "0 for a pool's seat, which binds none" }),
  user_id: Nullable(Id),
  user_name: Nullable(Name),
  order_id: Nullable(Name),
  generation: Nullable(Type.Integer({ ...FencingToken, description: "The seat's latest fencing token" })),
  ...WINDOW,
});
export type Authorization = Static<typeof Authorization>;

export const AuthorizationFilter = Paged({
  user_id: Id,
  product_id: Id,
  order_id: Name,
  code: TypedCode,
  email: Address,
  status: Entitlement.properties.status,
});

const SELECT = `
  select ${ENTITLEMENT_FIELDS}, a.pool_id, a.max_devices, a.user_id, u.name as user_name, c.order_id, l.generation,
    ${WINDOW_FIELDS}
  from authorizations a
    left join users u on u.id = a.user_id
    left join codes c on c.authorization_id = a.id
    left join leases l on l.key = a.id`;

export function findAuthorization(sql: Sql, id: string): Promise<Outcome<Authorization>> {
  return queryOr(sql, 'authorization_not_found', `${SELECT} where a.id = $1`, [id]);
}

export function listAuthorizations(sql: Sql, filter: Static<typeof AuthorizationFilter>): Promise<Page<Authorization>> {
  const { user_id, product_id, order_id, code, email, status } = filter;
  const isExpired = status === 'expired';
  const within = {
    'a.user_id': user_id,
    'a.status': isExpired || status === 'active' ? undefined : status,
    'a.product_id': isExpired ? undefined : product_id,
  };
  const where = {
    'a.id = any(array(select authorization_id from codes where order_id = ?))': order_id,
    'a.id = any(array(select authorization_id from codes where lower(email) = lower(?)))': email,
    'c.folded_code = ?': code && foldCode(code),
    [`a.status = ? and ${PRESENT_STATUS} = a.status`]: status === 'active' ? status : undefined,
    // The index of ends serves these better than the product's does.
    ...(isExpired && {
      [`a.status = ? and a.expires_at <= (select leasehold_now()) and ${PRESENT_STATUS} = 'expired'`]: 'active',
      'a.product_id = ?': product_id,
    }),
  };
  return readPage<Authorization>(sql, { select: SELECT, where, within, orderBy: 'a.id' }, filter);
}

/** For a change that a pool's seats take only together, through their pool. */
export async function findUnpooled(sql: Sql, id: string, verb: string): Promise<Outcome<Authorization>> {
  const found = await findAuthorization(sql, id);
  if (isRefusal(found) || !found.pool_id) return found;
  return refuse('invalid_request', { detail: "This is a pool's seat.", fix: `${verb} ${found.pool_id} instead.` });
}
