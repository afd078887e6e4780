import { prepared } from './sql.ts';
import type { Transaction } from './transaction.ts';

const METHODS = ['seqscan', 'bitmapscan', 'hashjoin', 'mergejoin', 'material', 'memoize'];

/** A plan that is made once, perhaps while a table is still tiny, has to stay right when it holds millions of rows. */
export const planningOnIndexes = (until: 'commit' | 'disconnect'): string =>
  `select ${[['plan_cache_mode', 'force_generic_plan'], ...METHODS.map((method) => [`enable_${method}`, 'off'])].map(
    ([name, value]) => `set_config('${name}', '${value}', ${until === 'commit'})`,
  )};`;

const UNTIL_COMMIT = prepared(planningOnIndexes('commit'));
const planned = new WeakSet<Transaction>();

/**
 * Treats the rest of a transaction as an `indexPlansOnly` pool does. A connection keeps the plan from a statement's
 * first use, so every use of a prepared statement on a table that grows must come after this.
 */
export function planOnIndexes(tx: Transaction): void {
  if (!planned.has(tx)) tx.send(UNTIL_COMMIT);
  planned.add(tx);
}
