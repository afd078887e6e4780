/** Jobs as their submitters, the owners of their keys and admins see them: never with a fencing token. */

import Type, { type Static } from 'typebox';
import { isFinal, JOB_STATUSES } from '../../machines/job/job.ts';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { type Listing, type Page, type PageRequest, readPage } from '../db/pages.ts';
import { queryColumn, type Sql } from '../db/sql.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
import { findEntries } from '../reservations/log/search.ts';
import { around } from '../reservations/queue/order.ts';
import { findExecutor } from './executors.ts';

export const JobIdAndStatus = Type.Object({ job_id: Id, status: Type.Enum(JOB_STATUSES) });
export type JobIdAndStatus = Static<typeof JobIdAndStatus>;

export const JobSummary = Type.Object({
  ...JobIdAndStatus.properties,
  executor: Type.String(),
  user_id: Id,
  run_id: Nullable(Id),
  keys: Type.Array(Type.String(), { description: 'Empty for a job on a licence seat' }),
  authorization_id: Nullable(Id),
  attempts: Type.Integer(),
  detail: Nullable(Type.String({ description: 'What happened last and, while `unknown`, the fact that is missing' })),
  fix: Nullable(Type.String({ description: 'While `unknown`: the next step' })),
  created_at: Time,
  deadline_at: Nullable(Time),
  ended_at: Nullable(Time),
});
export type JobSummary = Static<typeof JobSummary>;
export const Job = Type.Object({ ...JobSummary.properties, result: Type.Unknown(), may_dispose: Type.Boolean() });
export type Job = Static<typeof Job>;

type Row = Omit<JobSummary, 'fix'> & { result?: string | null; awaited: boolean; hasTask: boolean };

const select = (more = ''): string => `
  select j.id as job_id, j.status, e.name as executor, j.user_id, j.run_id,
    case when j.run_id is null then '[]' else jsonb_path_query_array(j.fences, '$[*].key') end as keys,
    case when j.run_id is null then j.fences -> 0 ->> 'key' end as authorization_id,
    j.attempts, j.note as detail, j.created_at, j.deadline_at, j.ended_at, j.awaited, j.task_id is not null as "hasTask" ${more}
  from jobs j, lateral (select * from executors where id = j.executor_id limit 1) e`;

/** The user whose jobs the caller may see. An admin sees everyone's. */
const ownerFor = (caller: Caller): string | undefined => (isAdmin(caller) ? undefined : caller.userId);

/** For each of a job's keys, whether the user `?` owns it, and did before the job ended. */
const OWNED_KEYS = `(
  select coalesce((
    select owner_id = ? and (j.ended_at is null or j.ended_at >= since) ${around('registrations', "(fence ->> 'key')::id")}), false)
  from jsonb_array_elements(j.fences) fence)`;
const OWN_OR_ON_OWNED_KEY = `j.user_id = ? or true = any ${OWNED_KEYS}`;
/** A listing by prefix goes back this far in the action log. */
const ENTRIES_SEARCHED = 2000;

/** An application's token reaches only the jobs on that application's seats. */
function withinScopes(caller: Caller): Listing['where'] {
  if (isAdmin(caller)) return {};
  return {
    'e.application_id = ?': caller.applicationId ?? undefined,
    '(j.run_id is null) = ?': caller.scopes.includes('reservations') ? undefined : true,
  };
}

function suggestFix({ job_id, awaited, hasTask }: Row): string {
  const dispose = `look on the executor, then have the owner or an admin run: leasehold job dispose ${job_id} --reason TEXT`;
  if (!hasTask) return `It will not be sent again. Wait for the executor's report, or ${dispose}`;
  const wait = awaited ? 'Wait for the answer to the attempt under way' : 'Wait for the next attempt';
  return `${wait}: it is sent again while its lease holds. Or ${dispose}`;
}

function summarise(row: Row): JobSummary {
  const { awaited: _awaited, hasTask: _hasTask, result: _result, ...job } = row;
  if (job.status !== 'unknown') return { ...job, fix: null };
  const missing = `It is not known whether ${job.executor} received this job or ran it.`;
  return { ...job, detail: job.detail ? `${missing} ${job.detail}` : missing, fix: suggestFix(row) };
}

async function readJob(sql: Sql, jobId: string, where: Listing['where']): Promise<Row | undefined> {
  const listing = { select: select(', j.result'), where: { 'j.id = ?': jobId, ...where }, orderBy: 'j.id' };
  return (await readPage<Row>(sql, listing, {})).rows[0];
}

export async function findJob(sql: Sql, caller: Caller, jobId: string): Promise<Outcome<Job>> {
  const row = await readJob(sql, jobId, { [OWN_OR_ON_OWNED_KEY]: ownerFor(caller), ...withinScopes(caller) });
  if (!row) return refuse('job_not_found');
  const ownsAll = async (): Promise<boolean> =>
    Boolean(await readJob(sql, jobId, { [`true = all ${OWNED_KEYS}`]: caller.userId }));
  const may_dispose = !row.ended_at && (isAdmin(caller) || (await ownsAll()));
  return { ...summarise(row), result: JSON.parse(row.result ?? 'null'), may_dispose };
}

/** The jobs of the lineages that have lately held a key under the prefix. */
async function jobsOfHolders(sql: Sql, prefix: string): Promise<string[]> {
  return queryColumn(
    sql,
    `select id from (select distinct lineage_id from action_log where id = any($1)) holders,
       lateral (select id from jobs where lineage_id = any(array[holders.lineage_id]) order by lineage_id, id offset 0) job`,
    [await findEntries(sql, { prefix }, ENTRIES_SEARCHED)],
  );
}

export interface JobFilter extends PageRequest {
  readonly lineageId?: string;
  readonly prefix?: string;
  readonly executor?: string;
  readonly status?: JobSummary['status'];
  readonly unfinished?: boolean;
}

export async function listJobs(sql: Sql, caller: Caller, filter: JobFilter): Promise<Page<JobSummary>> {
  const { lineageId, prefix, status, unfinished } = filter;
  const executor = filter.executor === undefined ? undefined : await findExecutor(sql, filter.executor);
  const isUnfinished = status ? !isFinal(status) : unfinished;
  const contradictory = unfinished !== undefined && unfinished !== isUnfinished;
  if (isRefusal(executor) || contradictory) return { rows: [], next_cursor: null };

  const listing: Listing = {
    select: select(),
    within: {
      'j.lineage_id': lineageId,
      'j.failure_status': status && isFinal(status) && status !== 'succeeded' ? status : undefined,
      'j.executor_id': executor?.executor_id,
      'j.user_id': prefix === undefined ? ownerFor(caller) : undefined,
    },
    where: {
      ...withinScopes(caller),
      ...(prefix !== undefined && {
        'j.id = any(?)': await jobsOfHolders(sql, prefix),
        "exists (select from jsonb_array_elements(j.fences) fence where starts_with(fence ->> 'key', ?))": prefix,
        [OWN_OR_ON_OWNED_KEY]: ownerFor(caller),
      }),
      'j.status = ?': status,
      // The small index of unfinished jobs is used only if its condition is in the text. Each `?` here is just true.
      '? and j.ended_at is null': isUnfinished || undefined,
      '? and j.ended_at is not null': isUnfinished === false || undefined,
    },
    orderBy: 'j.id',
  };
  const page = await readPage<Row>(sql, listing, filter);
  return { ...page, rows: page.rows.map(summarise) };
}
