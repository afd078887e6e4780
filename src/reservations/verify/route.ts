import Type from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import type { Database } from '../../db/database.ts';
import { planOnIndexes } from '../../db/index-plans.ts';
import type { Sql } from '../../db/sql.ts';
import { operation } from '../../http/operation.ts';
import { next_cursor, Strict } from '../../http/schemas.ts';
import type { Desk } from '../answer.ts';
import { verifyActions } from './actions.ts';
import { verifyLog } from './log.ts';

const LOG = 'log:';
const RUNS = 'runs:';

/** Left to its estimates, the planner reads whole tables for each page, and a replay takes quadratic time. */
function byIndexAlone(db: Database): Sql {
  return {
    query: (statement, values) =>
      db.transaction((tx) => {
        planOnIndexes(tx);
        tx.send('set local enable_hashagg = off');
        return tx.query(statement, values);
      }),
  };
}

export function verifyOperation(db: Database, desk: Desk) {
  return operation({
    method: 'GET',
    path: '/admin/verification',
    summary: 'Replay one page of the action log, or of recorded actions, and compare it with the live state',
    scopes: ['admin'],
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
        const { last, ...found } = await verifyLog(byIndexAlone(db), cursor.slice(LOG.length));
        return { ...found, actions: 0, next_cursor: last === undefined ? RUNS : LOG + last };
      }
      const { last, ...found } = await verifyActions(byIndexAlone(db), desk, cursor.slice(RUNS.length));
      return { ...found, subjects: 0, entries: 0, next_cursor: last === undefined ? null : RUNS + last };
    },
  });
}
