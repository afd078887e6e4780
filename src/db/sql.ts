import { hash } from 'node:crypto';
import { type Outcome, type RefusalCode, refuse } from '../basics/refusals.ts';

/** Plain text is planned afresh for its values. A prepared statement is planned once for each connection. */
export type Statement = string | { readonly name: string; readonly text: string };

/** In a row, a `timestamptz` is an RFC 3339 string and a `bigint` is a number. */
export interface Sql {
  query<Row>(statement: Statement, values?: unknown[]): Promise<Row[]>;
}

export function prepared(text: string): Statement {
  return { name: hash('sha256', text, 'base64url').slice(0, 12), text };
}

/** For a statement that always gives a row, such as an insert. */
export async function queryOne<Row>(sql: Sql, statement: Statement, values?: unknown[]): Promise<Row> {
  const [row] = await sql.query<Row>(statement, values);
  if (row === undefined) throw new Error('A statement that must give a row gave none');
  return row;
}

/** The first row, or else the refusal. */
export async function queryOr<Row>(
  sql: Sql,
  missing: RefusalCode,
  statement: Statement,
  values: unknown[],
): Promise<Outcome<Row>> {
  return (await sql.query<Row>(statement, values))[0] ?? refuse(missing);
}

/** For a statement that selects one column. */
export async function queryColumn<Value = string>(
  sql: Sql,
  statement: Statement,
  values?: unknown[],
): Promise<Value[]> {
  return (await sql.query<object>(statement, values)).flatMap(Object.values);
}

/** Turns rows into the one array for each column that `unnest` takes. */
export function columns<Row>(rows: readonly Row[], names: readonly (keyof Row)[]): unknown[][] {
  return names.map((name) => rows.map((row) => row[name]));
}

const READ_NOW = prepared('select epoch_ms(leasehold_now()) as now');

/** The database's time, in epoch milliseconds. A decision about a lease takes `tx.readClock()` instead. */
export async function readNow(sql: Sql): Promise<number> {
  return (await queryOne<{ now: number }>(sql, READ_NOW)).now;
}
