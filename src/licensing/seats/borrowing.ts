/** Reads the products' borrowing limits for a batch. */

import { prepared, type Sql } from '../../db/sql.ts';
import type { SeatRequest } from './requests.ts';

const READ_LIMITS = prepared(`
  select id, (select max_borrow_seconds from products where id = a.product_id) as seconds
  from authorizations a where id = any($1)`);

export function borrowSecondsOf(request: SeatRequest): number | undefined {
  return request.kind === 'acquire' ? request.body.borrow_seconds : undefined;
}

/** By authorization. A batch in which nobody borrows reads nothing. */
export function readBorrowLimits(sql: Sql, requests: SeatRequest[]): Promise<Map<string, number>> | undefined {
  const ids = requests.filter(borrowSecondsOf).map(({ body }) => body.authorization_id);
  if (ids.length === 0) return undefined;
  return sql
    .query<{ id: string; seconds: number }>(READ_LIMITS, [ids])
    .then((rows) => new Map(rows.map(({ id, seconds }) => [id, seconds])));
}
