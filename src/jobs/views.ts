/** Jobs as their submitters and admins see them: never with a fencing token. */
import Type, { type Static } from 'typebox';
import { isFinal, JOB_STATUSES } from '../../machines/job/job.ts';
import { isRefusal, type Outcome, refuse } from '../basics/refusals.ts';
import { type Listing, type Page, type PageRequest, readPage } from '../db/pages.ts';
import type { Sql } from '../db/sql.ts';
import { type Caller, isAdmin } from '../http/caller.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';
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
  ended_at: Nullable(Time),
});
export type JobSummary = Static<typeof JobSummary>;
export const Job = Type.Object({ ...JobSummary.properties, result: Type.Unknown() });
export type Job = Static<typeof Job>;

type Row = Omit<JobSummary, 'fix'> & { result?: string | null; awaited: boolean; hasTask: boolean };

const select = (more = ''): string => `
  select j.id as job_id, j.status, e.name as executor, j.user_id, j.run_id,
    case when j.run_id is null then '[]' else jsonb_path_query_array(j.fences, '$[*].key') end as keys,
    case when j.run_id is null then j.fences -> 0 ->> 'key' end as authorization_id,
    j.attempts, j.note as detail, j.created_at, j.ended_at, j.awaited, j.task_id is not null as "hasTask" ${more}
  from jobs j, lateral (select * from executors where id = j.executor_id limit 1) e`;

/** The user whose jobs the caller may see. An admin sees everyone's. */
const ownerFor = (caller: Caller): string | undefined => (isAdmin(caller) ? undefined : caller.userId);

/** An application's token reaches only the jobs on that application's seats. */
function withinScopes(caller: Caller): Listing['where'] {
  if (isAdmin(caller)) return {};
  return {
    'e.application_id = ?': caller.applicationId ?? undefined,
    '(j.run_id is null) = ?': caller.scopes.includes('reservations') ? undefined : true,
  };
}

function suggestFix({ job_id, awaited, hasTask }: Row): string {
  const dispose = `look on the executor, then have an admin run: leasehold job dispose ${job_id} --reason TEXT`;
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

export async function findJob(sql: Sql, caller: Caller, jobId: string): Promise<Outcome<Job>> {
  const where = { 'j.id = ?': jobId, 'j.user_id = ?': ownerFor(caller), ...withinScopes(caller) };
  const page = await readPage<Row>(sql, { select: select(', j.result'), where, orderBy: 'j.id' }, {});
  const [row] = page.rows;
  return row ? { ...summarise(row), result: JSON.parse(row.result ?? 'null') } : refuse('job_not_found');
}

export interface JobFilter extends PageRequest {
  readonly lineageId?: string;
  readonly executor?: string;
  readonly status?: JobSummary['status'];
  readonly unfinished?: boolean;
}

export async function listJobs(sql: Sql, caller: Caller, filter: JobFilter): Promise<Page<JobSummary>> {
  const { lineageId, status, unfinished } = filter;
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
      'j.user_id': ownerFor(caller),
    },
    where: {
      ...withinScopes(caller),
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
