/**
 * Makes PostgreSQL plan each prepared statement once, and only as look-ups in indexes.
 *
 * A connection keeps the plan from a statement's first use, when its tables may still be tiny. A scan of a whole table
 * is cheapest then, and would stay in use when the table holds millions of rows.
 */
import { prepared } from './sql.ts';
import type { Transaction } from './transaction.ts';

const SETTINGS = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
  enable_material: 'off',
  enable_memoize: 'off',
};

/** The statement that applies those settings. */
export function planningOnIndexes(until: 'commit' | 'disconnect'): string {
  const isLocal = until === 'commit';
  const calls = Object.entries(SETTINGS).map(([name, value]) => `set_config('${name}', '${value}', ${isLocal})`);
  return `select ${calls.join(', ')};`;
}

const UNTIL_COMMIT = prepared(planningOnIndexes('commit'));
const applied = new WeakSet<Transaction>();

/**
 * Applies them to the rest of a transaction. Call it before any prepared statement on a table that grows, unless the
 * pool is `indexPlansOnly`, whose connections always have them.
 */
export function planOnIndexes(tx: Transaction): void {
  if (!applied.has(tx)) tx.send(UNTIL_COMMIT);
  applied.add(tx);
}
