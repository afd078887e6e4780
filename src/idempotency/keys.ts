/**
 * The `Idempotency-Key`s that have been used, each with its request's hash and its result.
 *
 * The promise: a key is stored in the transaction that does its work, so a repeat finds the first result or none of
 * the work. It is kept for good, so that holds however late the repeat comes. A refused request stores nothing.
 */

import { canonicalJson } from '../basics/json.ts';
import { type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { lockName } from '../db/locks.ts';
import { columns, prepared } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';

/** A user may use the same key once for each kind. The result of a run or a job is its id. */
type Kind = 'run' | 'job' | 'answer';

export interface KeyedRequest {
  readonly keyHash: string;
  readonly requestHash: string;
}

interface UsedKey extends KeyedRequest {
  readonly userId: string;
  readonly result: string;
}

const READ = prepared(`
  select key_hash as "keyHash", user_id as "userId", request_hash as "requestHash", result
  from idempotency_keys where key_hash = any($1) and kind = $2`);

const INSERT = prepared(`
  insert into idempotency_keys (kind, key_hash, user_id, request_hash, result)
  select $1, * from unnest($2::text[], $3::text[], $4::text[], $5::text[])`);

export const idempotencyConflict = (): Refusal =>
  refuse('idempotency_conflict', { detail: 'This Idempotency-Key was used with another request or token.' });

/** Requests that differ only in the order of their fields are the same. */
export function keyedRequest(key: string, request: unknown): KeyedRequest {
  return { keyHash: hashSecret(key), requestHash: hashSecret(canonicalJson(request)) };
}

export class UsedKeys {
  readonly #kind: Kind;
  readonly #known: Map<string, UsedKey>;
  readonly #added: UsedKey[] = [];

  private constructor(kind: Kind, rows: UsedKey[]) {
    this.#kind = kind;
    this.#known = new Map(rows.map((row) => [row.keyHash + row.userId, row]));
  }

  /** For a batch, which waits for no lock. If a repeat commits meanwhile, `save` violates the primary key. */
  static async read(tx: Transaction, kind: Kind, requests: readonly KeyedRequest[]): Promise<UsedKeys> {
    const rows = requests.length > 0 ? await tx.query<UsedKey>(READ, [...columns(requests, ['keyHash']), kind]) : [];
    return new UsedKeys(kind, rows);
  }

  /** For one request. Repeats that arrive together take turns. */
  static lock(tx: Transaction, kind: Kind, userId: string, request: KeyedRequest): Promise<UsedKeys> {
    lockName(tx, `${kind} ${userId} ${request.keyHash}`);
    return UsedKeys.read(tx, kind, [request]);
  }

  /** The first result, if this request is a repeat. */
  find(userId: string, { keyHash, requestHash }: KeyedRequest): Outcome<string | undefined> {
    const first = this.#known.get(keyHash + userId);
    return first && first.requestHash !== requestHash ? idempotencyConflict() : first?.result;
  }

  add(userId: string, request: KeyedRequest, result: string): void {
    const used = { ...request, userId, result };
    this.#known.set(used.keyHash + userId, used);
    this.#added.push(used);
  }

  save(tx: Transaction): void {
    if (this.#added.length === 0) return;
    tx.send(INSERT, [this.#kind, ...columns(this.#added, ['keyHash', 'userId', 'requestHash', 'result'])]);
  }
}
