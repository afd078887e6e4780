/** Derives the requests of recorded actions again, from their parameters, their inputs and their frozen contexts. */
import { isDeepStrictEqual } from 'node:util';
import type { Sql } from '../../db/sql.ts';
import { isRefusal } from '../../refusals.ts';
import { requestsOf } from '../actions.ts';
import { type Desk, interpreterOf } from '../answer.ts';
import { readRun } from '../runs.ts';
import type { Mismatch } from './log.ts';

const RUNS_IN_PAGE = 100;

async function derivesAlike(sql: Sql, desk: Desk, runId: string): Promise<boolean> {
  const { action, lease_context: context, requests } = await readRun(sql, runId);
  if (!action) return true;
  const script = await interpreterOf(desk, action).script(sql, action);
  const intent = isRefusal(script) ? script : script.intend(context);
  if (isRefusal(intent)) return false;
  const derived = requestsOf(intent, context);
  // The record went through JSON, which drops fields that are undefined.
  return isDeepStrictEqual(isRefusal(derived) ? [] : JSON.parse(JSON.stringify(derived)), requests);
}

export async function verifyActions(
  sql: Sql,
  desk: Desk,
  after: string,
): Promise<{ actions: number; mismatches: Mismatch[]; last: string | undefined }> {
  const page = await sql.query<{ id: string }>(
    'select id from runs where action is not null and id > $1 order by id limit $2',
    [after, RUNS_IN_PAGE],
  );
  const mismatches: Mismatch[] = [];
  for (const { id } of page) {
    if (!(await derivesAlike(sql, desk, id))) {
      mismatches.push({ subject: id, problem: 'Its action no longer gives the requests on record.' });
    }
  }
  return { actions: page.length, mismatches, last: page[RUNS_IN_PAGE - 1]?.id };
}
