import type pg from 'pg';
import { BOSS_SCHEMA, SCHEMA } from '../schemas.ts';

const OUR_SCHEMAS = `('${SCHEMA}'::regnamespace, '${BOSS_SCHEMA}'::regnamespace)`;

/** Tables whose rows no migration may lose. A table joins by having a trigger that refuses deletion. */
const PERMANENT_TABLES = `
  select distinct tgrelid::regclass::text as name from pg_trigger
  where tgfoid = to_regproc('refuse_change') and pg_table_is_visible(tgrelid)`;

type TableSizes = Map<string, number>;

export async function measurePermanentTables(client: pg.ClientBase): Promise<TableSizes> {
  const sizes: TableSizes = new Map();
  for (const { name } of (await client.query<{ name: string }>(PERMANENT_TABLES)).rows) {
    const measure = name === 'leases' ? 'count(*) + coalesce(sum(generation), 0)' : 'count(*)';
    sizes.set(name, Number((await client.query(`select ${measure} as size from ${name}`)).rows[0].size));
  }
  return sizes;
}

/** Throws unless every permanent row and generation survived, and all our constraints and indexes are in force. */
export async function checkIntegrity(client: pg.ClientBase, before: TableSizes): Promise<void> {
  const after = await measurePermanentTables(client);
  const problems = [...before]
    .filter(([name, size]) => (after.get(name) ?? -1) < size)
    .map(([name]) => `${name} lost data`);
  const { rows } = await client.query<{ problem: string }>(`
    select format('the constraint %s is not validated', conname) as problem from pg_constraint
    where not convalidated and connamespace in ${OUR_SCHEMAS}
    union all
    select format('the index %s is invalid', indexrelid::regclass) from pg_index join pg_class c on c.oid = indrelid
    where not indisvalid and relnamespace in ${OUR_SCHEMAS}`);
  problems.push(...rows.map(({ problem }) => problem));
  if (problems.length > 0) throw new Error(`integrity: failed (${problems.join('; ')}). Nothing was changed.`);
}
