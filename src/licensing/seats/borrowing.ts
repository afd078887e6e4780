/** A borrowed seat is an ordinary lease with a long first window. All that is particular to it is the product's limit. */

import { type Refusal, refuse } from '../../basics/refusals.ts';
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

/** Ask it of new leases alone: a retry must find its lease even when the limit has been lowered since. */
export function refuseLongBorrow(seconds = 0, limit = 0): Refusal | undefined {
  if (seconds <= limit) return undefined;
  const detail = limit > 0 ? `borrow_seconds must be <= ${limit}` : 'borrow_seconds is not allowed for this product';
  return refuse('invalid_request', { reason: 'borrow_too_long', detail });
}
