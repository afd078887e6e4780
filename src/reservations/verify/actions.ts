/** Derives the requests of recorded actions again, from their parameters, their inputs and their frozen contexts. */
import { isDeepStrictEqual } from 'node:util';
import { isRefusal } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { type Action, requestsOf } from '../actions.ts';
import { type Desk, interpreterOf } from '../answer.ts';
import { type Run, readActionRuns } from '../runs.ts';
import type { Mismatch } from './log.ts';

/** A record can take a megabyte. */
const RUNS_IN_PAGE = 25;

async function derivesAlike(sql: Sql, desk: Desk, run: Run & { action: Action }): Promise<boolean> {
  const { action, lease_context: context, requests } = run;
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
  const page = await readActionRuns(sql, after, RUNS_IN_PAGE);
  const mismatches: Mismatch[] = [];
  for (const run of page) {
    if (!(await derivesAlike(sql, desk, run))) {
      mismatches.push({ subject: run.run_id, problem: 'Its action no longer gives the requests on record.' });
    }
  }
  return { actions: page.length, mismatches, last: page[RUNS_IN_PAGE - 1]?.run_id };
}
