import Type from 'typebox';
import { canonicalJson } from '../basics/json.ts';
import { isRefusal } from '../basics/refusals.ts';
import { recordedCall } from '../beds/actions/actions.ts';
import type { Inventories } from '../beds/inventory/versions.ts';
import type { Database } from '../db/database.ts';
import type { Sql } from '../db/sql.ts';
import { operation } from '../http/operation.ts';
import { next_cursor, Strict } from '../http/schemas.ts';
import { type Mismatch, verifyLog } from '../reservations/log/verify.ts';
import { type Action, type Run, readActionRuns } from '../reservations/runs.ts';

const LOG = 'log:';
const RUNS = 'runs:';

/** A record can take a megabyte. */
const RUNS_IN_PAGE = 25;

/** Derives a recorded action's requests again, from its parameters, its inputs and its context. */
async function derivesAlike(sql: Sql, inventories: Inventories, run: Run & { action: Action }): Promise<boolean> {
  const { action, input } = await recordedCall(sql, inventories, run.action);
  const derived = action.requests(input, run.lease_context);
  if (isRefusal(derived)) return run.status !== 'done' && run.requests.length === 0;
  return canonicalJson(derived) === canonicalJson(run.requests);
}

async function verifyActions(
  sql: Sql,
  inventories: Inventories,
  after: string,
): Promise<{ actions: number; mismatches: Mismatch[]; last: string | undefined }> {
  const page = await readActionRuns(sql, after, RUNS_IN_PAGE);
  const mismatches: Mismatch[] = [];
  for (const run of page) {
    if (!(await derivesAlike(sql, inventories, run))) {
      mismatches.push({ subject: run.run_id, problem: 'Its action no longer gives the requests on record.' });
    }
  }
  return { actions: page.length, mismatches, last: page[RUNS_IN_PAGE - 1]?.run_id };
}

export function verifyOperation(db: Database, inventories: Inventories) {
  // Each statement has a transaction of its own, so none stays open during a replay. A hash would read a whole table.
  const sql: Sql = {
    query: (statement, values) =>
      db.transaction(
        (tx) => {
          tx.send('set local enable_hashagg = off');
          return tx.query(statement, values);
        },
        { indexPlans: true },
      ),
  };
  return operation({
    route: 'GET /admin/verification',
    summary: 'Replay one page of the action log, or of recorded actions, and compare it with the live state',
    query: Strict({ cursor: Type.Optional(Type.String({ pattern: `^(${LOG}|${RUNS})`, maxLength: 1024 })) }),
    answer: Type.Object({
      subjects: Type.Integer({ description: 'How many keys and prefixes were compared' }),
      entries: Type.Integer(),
      actions: Type.Integer(),
      mismatches: Type.Array(Type.Object({ subject: Type.String(), problem: Type.String() })),
      next_cursor,
    }),
    async serve(call) {
      const caller = await call.authenticate();
      if (isRefusal(caller)) return caller;
      const { cursor = LOG } = call.query;
      if (cursor.startsWith(LOG)) {
        const { last, ...found } = await verifyLog(sql, cursor.slice(LOG.length));
        return { ...found, actions: 0, next_cursor: last === undefined ? RUNS : LOG + last };
      }
      const { last, ...found } = await verifyActions(sql, inventories, cursor.slice(RUNS.length));
      return { ...found, subjects: 0, entries: 0, next_cursor: last === undefined ? null : RUNS + last };
    },
  });
}
