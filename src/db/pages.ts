import type { Sql } from './sql.ts';

export interface PageRequest {
  readonly limit?: number;
  readonly cursor?: string;
}

export interface Listing<Row> {
  /** A `select` with no `where`. */
  readonly select: string;
  /** Conditions, each with `?` for its value. One whose value is undefined is left out. */
  readonly where?: Readonly<Record<string, unknown>>;
  /** A unique, indexed text column. */
  readonly orderBy: string;
  /** The field of a row that holds that column. */
  readonly cursorField: keyof Row;
  /** The default is descending, which for ids is the newest first. */
  readonly ascending?: boolean;
}

export interface Page<Row> {
  readonly rows: Row[];
  readonly next_cursor: string | null;
}

export const DEFAULT_PAGE_SIZE = 100;

/** Pages by key, so that the last page costs as little as the first. */
export async function readPage<Row>(
  sql: Sql,
  { select, where, orderBy, cursorField, ascending }: Listing<Row>,
  { limit = DEFAULT_PAGE_SIZE, cursor }: PageRequest,
): Promise<Page<Row>> {
  const conditions = Object.entries({ ...where, [`${orderBy} ${ascending ? '>' : '<'} ?`]: cursor }).filter(
    ([, value]) => value !== undefined,
  );
  const filter = conditions.map(([text], index) => `(${text.replaceAll('?', () => `$${index + 2}`)})`).join(' and ');
  const found = await sql.query<Row>(
    `${select} where ${filter || 'true'} order by ${orderBy} ${ascending ? 'asc' : 'desc'} limit $1`,
    [limit + 1, ...conditions.map(([, value]) => value)],
  );
  const rows = found.slice(0, limit);
  return { rows, next_cursor: found.length > limit ? String(rows.at(-1)?.[cursorField]) : null };
}

/** A page as the API answers it, with its rows under their own name. */
export function named<Name extends string, Row>(
  name: Name,
  { rows, next_cursor }: Page<Row>,
): Record<Name, Row[]> & { next_cursor: string | null } {
  return { ...({ [name]: rows } as Record<Name, Row[]>), next_cursor };
}
