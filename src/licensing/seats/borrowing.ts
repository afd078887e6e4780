/** What a batch reads and writes for those who borrow. A batch in which nobody does pays nothing. */

import { columns, prepared, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { LONGEST_TTL_SECONDS } from '../../settings/settings.ts';
import { MAX_BORROW_SECONDS } from '../products/products.ts';
import type { SeatRequest } from './requests.ts';

export interface RenewedLoan {
  readonly key: string;
  readonly generation: number;
  readonly seconds: number;
}

const READ_LIMITS = prepared(`
  select id, (select max_borrow_seconds from products where id = a.product_id) as seconds
  from authorizations a where id = any($1)`);

const RECORD_RENEWALS = prepared(`
  insert into renewed_loans
  select * from unnest($1::text[], $2::bigint[], $3::integer[]) new (key, generation, seconds)
  where (select generation = new.generation and seconds >= new.seconds from renewed_loans where key = new.key) is not true
  on conflict (key) do update set generation = excluded.generation, seconds = excluded.seconds`);

function borrowSecondsOf(request: SeatRequest): number | undefined {
  return request.kind === 'acquire' || request.kind === 'heartbeat' ? request.body.borrow_seconds : undefined;
}

/** How long a window the request is offered. A limit that has been lowered shortens a renewal, and refuses none. */
export function windowSeconds(request: SeatRequest, ttlSeconds: number, limit: number): number {
  const asked = borrowSecondsOf(request);
  if (asked === undefined) return ttlSeconds;
  return request.kind === 'acquire' ? asked : Math.max(Math.min(asked, limit), ttlSeconds);
}

/** No window of the batch ends further ahead. */
export function longestSeconds(requests: SeatRequest[]): number {
  return requests.some(borrowSecondsOf) ? MAX_BORROW_SECONDS : LONGEST_TTL_SECONDS;
}

/** By authorization. */
export function readBorrowLimits(sql: Sql, requests: SeatRequest[]): Promise<Map<string, number>> | undefined {
  const ids = requests.filter(borrowSecondsOf).map(({ body }) => body.authorization_id);
  if (ids.length === 0) return undefined;
  return sql
    .query<{ id: string; seconds: number }>(READ_LIMITS, [ids])
    .then((rows) => new Map(rows.map(({ id, seconds }) => [id, seconds])));
}

/** It writes once for each loan, and not for each renewal. */
export function recordRenewals(tx: Transaction, loans: RenewedLoan[]): void {
  if (loans.length > 0) tx.send(RECORD_RENEWALS, columns(loans, ['key', 'generation', 'seconds']));
}
