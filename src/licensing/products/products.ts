import Type, { type Static } from 'typebox';
import type { Outcome } from '../../basics/refusals.ts';
import { type Page, type PageRequest, readPage } from '../../db/pages.ts';
import { queryOr, type Sql } from '../../db/sql.ts';
import { Id, Name, Nullable, Strict, Time } from '../../http/schemas.ts';

export const AuthType = Type.Enum(['device', 'account']);

export const MAX_DAYS = 36_500;
export const MAX_BORROW_SECONDS: number = 365 * 86_400;

const POLICY = {
  name: Name,
  auth_type: Type.With(AuthType, {
    description: '`device` gives one seat, and `account` an entitlement with no lease',
  }),
  duration_days: Type.Integer({ minimum: 0, maximum: MAX_DAYS, description: '0 is for good' }),
  max_devices: Type.Integer({ minimum: 1, maximum: 1000, description: 'How many may be bound. One runs at a time' }),
};

/** An authorization has no copy of these, so a change reaches what has been sold. */
export const OPTIONS = {
  features: Type.Array(Type.String({ pattern: '^[\\w.:-]{1,64}$' }), {
    maxItems: 100,
    uniqueItems: true,
    description: 'Names of up to 64 letters, digits and `_ . : -`',
  }),
  max_borrow_seconds: Type.Integer({ minimum: 0, maximum: MAX_BORROW_SECONDS, description: '0 allows no borrowing' }),
  trial_days: Type.Integer({ minimum: 0, maximum: 365, description: '0 offers no trial' }),
  grace_days: Type.Integer({ minimum: 0, maximum: 365, description: 'How long a licence runs on past its end' }),
  max_transfers: Nullable(
    Type.Integer({
      minimum: 0,
      maximum: 1000,
      description: 'How many devices may lose their binding in 30 days. Null is no limit',
    }),
  ),
};

export const NewProduct = Strict({
  application_id: Id,
  ...POLICY,
  ...Type.Partial(Type.Object({ max_devices: POLICY.max_devices, ...OPTIONS })).properties,
});
export const ProductChanges = Strict(Type.Partial(Type.Object({ ...POLICY, ...OPTIONS })).properties);
export const Product = Type.Object({ product_id: Id, application_id: Id, ...POLICY, ...OPTIONS, created_at: Time });
export type Product = Static<typeof Product>;

const SETTABLE =
  'name, auth_type, duration_days, max_devices, features, max_borrow_seconds, trial_days, grace_days, max_transfers';
const FIELDS = `id as product_id, application_id, ${SETTABLE}, created_at`;
const DEFAULTS = { max_devices: 1, features: [], max_borrow_seconds: 0, trial_days: 0, grace_days: 0 };

export function createProduct(sql: Sql, fields: Static<typeof NewProduct>): Promise<Outcome<Product>> {
  return queryOr(
    sql,
    'application_not_found',
    `insert into products (application_id, ${SETTABLE})
     select $1, ${SETTABLE} from jsonb_populate_record(null::products, $2)
     where exists (select from applications where id = $1::id) returning ${FIELDS}`,
    [fields.application_id, { ...DEFAULTS, ...fields }],
  );
}

export function findProduct(sql: Sql, id: string): Promise<Outcome<Product>> {
  return queryOr(sql, 'product_not_found', `select ${FIELDS} from products where id = $1`, [id]);
}

export function listProducts(
  sql: Sql,
  filter: PageRequest & { application_id?: string; name?: string },
): Promise<Page<Product>> {
  const where = { 'application_id = ?': filter.application_id, 'name = ?': filter.name };
  return readPage<Product>(sql, { select: `select ${FIELDS} from products`, where, orderBy: 'id' }, filter);
}

/** Only later activations see a change of policy. */
export function updateProduct(sql: Sql, id: string, changes: Static<typeof ProductChanges>): Promise<Outcome<Product>> {
  return queryOr(
    sql,
    'product_not_found',
    `update products set (${SETTABLE}) = (select ${SETTABLE} from jsonb_populate_record(products, $2))
     where id = $1 returning ${FIELDS}`,
    [id, changes],
  );
}
