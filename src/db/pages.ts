import type { Sql } from './sql.ts';

export interface PageRequest {
  readonly limit?: number;
  readonly cursor?: string;
}

export interface Listing {
  /** A `select` with no `where`. */
  readonly select: string;
  /** Conditions, each with `?` for its value. One whose value is undefined is left out. */
  readonly where?: Readonly<Record<string, unknown>>;
  /**
   * Columns, each indexed together with `orderBy`, and the values that they must have. The first that has a value picks
   * the index, as index-plans.ts explains.
   */
  readonly within?: Readonly<Record<string, string | undefined>>;
  /** A unique, indexed column. Its value in a page's last row is the cursor. */
  readonly orderBy: string;
  /** The default is descending, which for ids is the newest first. */
  readonly ascending?: boolean;
}

export interface Page<Row> {
  readonly rows: Row[];
  readonly next_cursor: string | null;
}

export const DEFAULT_PAGE_SIZE = 100;

type Condition = [text: string, value: unknown];

/** Pages by key, so that the last page costs as little as the first. */
export async function readPage<Row>(
  sql: Sql,
  { select, where = {}, within = {}, orderBy, ascending }: Listing,
  { limit = DEFAULT_PAGE_SIZE, cursor }: PageRequest,
): Promise<Page<Row>> {
  const hasValue = ([, value]: Condition): boolean => value !== undefined;
  const [leading, ...others] = Object.entries(within).filter(hasValue);
  const conditions: Condition[] = Object.entries(where).filter(hasValue);
  const order = [orderBy];
  if (leading) {
    const [column, value] = leading;
    conditions.push([`${column} = any(?)`, [value]]);
    order.unshift(column);
  }
  for (const [column, value] of others) conditions.push([`${column} = ?`, value]);
  if (cursor) conditions.push([`${orderBy} ${ascending ? '>' : '<'} ?`, cursor]);

  const filter = conditions.map(([text], index) => `(${text.replaceAll('?', () => `$${index + 2}`)})`).join(' and ');
  const sorting = order.map((column) => `${column} ${ascending ? 'asc' : 'desc'}`).join(', ');
  const withKey = select.replace('select', `select ${orderBy} as page_key,`);
  const found = await sql.query<Row & { page_key: unknown }>(
    `${withKey} where ${filter || 'true'} order by ${sorting} limit $1`,
    [limit + 1, ...conditions.map(([, value]) => value)],
  );
  const rows = found.slice(0, limit).map(({ page_key, ...row }) => row as Row);
  return { rows, next_cursor: found.length > limit ? String(found[limit - 1]?.page_key) : null };
}
