/** Loads and stores lease rows. No rule lives here: machines/lease decides. */
import type { Lease } from '../../machines/lease/lease.ts';
import { columns, prepared, type Sql, type Statement } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';

/** The columns of `leases` that make a `Lease`. */
export const LEASE_FIELDS = `
  key, state, generation, lease_id as "leaseId", holder, origin, epoch_ms(granted_at) as "grantedAt",
  epoch_ms(seen_at) as "seenAt", epoch_ms(expires_at) as "expiresAt", released, revoked,
  transfer_target as "transferTarget"`;

const SELECT = `select ${LEASE_FIELDS} from leases where key = any($1)`;
const READ = prepared(SELECT);
const LOCK = prepared(`${SELECT} order by key for no key update`);
const LOCK_UNLESS_LOCKED = prepared(`${SELECT} for no key update skip locked`);

// A recovery may have lost an earlier row for the same key, so a new row starts as recovery left the old ones.
const CREATE = prepared(`
  insert into leases (key, generation)
  select key, (select coalesce(max(floor), 0) from recoveries) from unnest($1::id[]) key
  order by key on conflict do nothing`);

/** The column of each field that can change, and the type in which it travels. A `float8` is a time. */
const COLUMNS = {
  state: ['state', 'text'],
  generation: ['generation', 'bigint'],
  leaseId: ['lease_id', 'uuid'],
  holder: ['holder', 'text'],
  origin: ['origin', 'text'],
  grantedAt: ['granted_at', 'float8'],
  seenAt: ['seen_at', 'float8'],
  expiresAt: ['expires_at', 'float8'],
  released: ['released', 'boolean'],
  revoked: ['revoked', 'boolean'],
  transferTarget: ['transfer_target', 'text'],
} as const satisfies Record<Exclude<keyof Lease, 'key'>, readonly [string, string]>;
type Field = keyof typeof COLUMNS;
const FIELDS = Object.keys(COLUMNS) as Field[];

const saveStatements = new Map<string, Statement>();

/** It takes the keys and then, for each field, an array of values or, if the rows are `alike`, the one value. */
function saveStatement(fields: Field[], alike: boolean): Statement {
  const variant = `${fields} ${alike}`;
  let statement = saveStatements.get(variant);
  if (!statement) {
    const saved = fields.map((field) => COLUMNS[field]);
    const names = saved.map(([name]) => name);
    const values = saved.map(([, type], index) => `$${index + 2}::${type}${alike ? '' : '[]'}`);
    const settings = saved.map(([name, type]) => `${name} = ${type === 'float8' ? 'from_epoch_ms' : ''}(new.${name})`);
    const rows = alike
      ? `(values (${values})) new (${names}) where key = any($1)`
      : `unnest($1::text[], ${values}) new (key, ${names}) where leases.ctid = (select ctid from leases where key = new.key)`;
    statement = prepared(`update leases set ${settings} from ${rows}`);
    saveStatements.set(variant, statement);
  }
  return statement;
}

async function byKey(sql: Sql, statement: Statement, keys: readonly string[]): Promise<Map<string, Lease>> {
  const leases = new Map<string, Lease>();
  for (const lease of await sql.query<Lease>(statement, [keys])) leases.set(lease.key, lease);
  return leases;
}

/** For showing a lease. A decision that is stored or acted on needs the lock. */
export function readLeases(sql: Sql, keys: readonly string[]): Promise<Map<string, Lease>> {
  return byKey(sql, READ, keys);
}

/**
 * Locks in key order, waiting if need be. Read the clock and every other table in a later statement: this one's view
 * of them is from before its wait.
 */
export function lockLeases(tx: Transaction, keys: readonly string[]): Promise<Map<string, Lease>> {
  return byKey(tx, LOCK, keys);
}

/** Never waits: a row that another transaction holds is left out. */
export function lockFreeLeases(tx: Transaction, keys: readonly string[]): Promise<Map<string, Lease>> {
  return byKey(tx, LOCK_UNLESS_LOCKED, keys);
}

/** A row that does not exist cannot be locked, so each is made, with no holder, before its first use. */
export function createLeases(tx: Transaction, keys: readonly string[]): void {
  tx.send(CREATE, [keys]);
}

/**
 * The rows must be locked, and each key given once. Given the rows as they were `read`, it sends only the columns that
 * have changed. For heartbeats those are two, and usually the same in every row.
 */
export function saveLeases(tx: Transaction, leases: readonly Lease[], read?: ReadonlyMap<string, Lease>): void {
  const before = leases.map(({ key }) => read?.get(key));
  const fields = FIELDS.filter((field) => leases.some((lease, index) => lease[field] !== before[index]?.[field]));
  if (fields.length === 0) return;
  const [keys, ...values] = columns(leases, ['key', ...fields]);
  const alike = values.every((column) => column.every((value) => value === column[0]));
  tx.send(saveStatement(fields, alike), [keys, ...(alike ? values.map(([value]) => value) : values)]);
}
