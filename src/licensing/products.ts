import Type, { type Static } from 'typebox';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import type { Sql } from '../db/sql.ts';
import { Id, Name, Strict, Time } from '../http/schemas.ts';
import { type Outcome, refuse } from '../refusals.ts';

export const AuthType = Type.Enum(['device', 'account']);

const POLICY = {
  name: Name,
  auth_type: AuthType,
  duration_days: Type.Integer({ minimum: 0, maximum: 36_500, description: '0 is for good' }),
  max_devices: Type.Integer({ minimum: 1, maximum: 1000, description: 'How many may be bound. One runs at a time' }),
};

export const NewProduct = Strict({ application_id: Id, ...POLICY, max_devices: Type.Optional(POLICY.max_devices) });
export const ProductChanges = Strict(Type.Partial(Type.Object(POLICY)).properties);
export const Product = Type.Object({ product_id: Id, application_id: Id, ...POLICY, created_at: Time });
export type Product = Static<typeof Product>;

const FIELDS = 'id as product_id, application_id, name, auth_type, duration_days, max_devices, created_at';

export async function createProduct(sql: Sql, fields: Static<typeof NewProduct>): Promise<Outcome<Product>> {
  const [product] = await sql.query<Product>(
    `insert into products (application_id, name, auth_type, duration_days, max_devices)
     select id, $2, $3, $4, $5 from applications where id = $1 returning ${FIELDS}`,
    [fields.application_id, fields.name, fields.auth_type, fields.duration_days, fields.max_devices ?? 1],
  );
  return product ?? refuse('application_not_found');
}

export async function findProduct(sql: Sql, id: string): Promise<Outcome<Product>> {
  const [product] = await sql.query<Product>(`select ${FIELDS} from products where id = $1`, [id]);
  return product ?? refuse('product_not_found');
}

export function listProducts(
  sql: Sql,
  filter: PageRequest & { application_id?: string; name?: string },
): Promise<Page<Product>> {
  const where = { 'application_id = ?': filter.application_id, 'name = ?': filter.name };
  return readPage<Product>(
    sql,
    { select: `select ${FIELDS} from products`, where, orderBy: 'id', cursorField: 'product_id' },
    filter,
  );
}

/** Only later activations see the change. */
export async function updateProduct(
  sql: Sql,
  id: string,
  changes: Static<typeof ProductChanges>,
): Promise<Outcome<Product>> {
  const [product] = await sql.query<Product>(
    `update products set name = coalesce($2, name), auth_type = coalesce($3, auth_type),
       duration_days = coalesce($4, duration_days), max_devices = coalesce($5, max_devices)
     where id = $1 returning ${FIELDS}`,
    [id, changes.name, changes.auth_type, changes.duration_days, changes.max_devices],
  );
  return product ?? refuse('product_not_found');
}
