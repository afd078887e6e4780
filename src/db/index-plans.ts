/**
 * How a statement is kept on its index.
 *
 * A connection keeps the plan from a prepared statement's first uses, when its tables may still be tiny. A scan of a
 * whole table is cheapest then, and would stay in use when the table holds millions of rows. The checks of foreign
 * keys are such statements too. So whatever runs them on a table that grows asks for `indexPlans`, which has each
 * planned once and only as look-ups in indexes.
 *
 * That leaves the planner a choice of indexes, and these wordings take it away:
 *
 * - A subquery, or `lateral (… limit 1)`, in place of a join: one look-up for each row, on that key alone.
 * - `ctid = (select ctid … where id = …)` in an update from arrays: the same. The rows must be locked.
 * - `column = any(array[…])` in place of `=`, with the column first in `order by`: only that column's index gives the
 *   order. After `=` the planner may walk the primary key, in the hope of meeting the value soon.
 * - `offset 0`: the subquery is planned by itself, in its own order.
 * - `where column is not null` on an index that begins with that column: it is never read whole for a later one.
 */
const SETTINGS = {
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
  enable_material: 'off',
  enable_memoize: 'off',
};

export interface Planning {
  readonly indexPlans?: boolean;
}

/** The statement that applies those settings. */
export function indexPlansUntil(end: 'commit' | 'disconnect'): string {
  const calls = Object.entries(SETTINGS).map(
    ([name, value]) => `set_config('${name}', '${value}', ${end === 'commit'})`,
  );
  return `select ${calls.join(', ')};`;
}
