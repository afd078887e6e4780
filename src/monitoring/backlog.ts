/** The series that describe the database rather than one process: its queue, its unfinished jobs and its incidents. */
import { Counter, Gauge, type Registry } from 'prom-client';
import { queryOne, type Sql } from '../db/sql.ts';
import { INCIDENT_KINDS } from '../recovery/incidents.ts';

/** A count stops here, so that a scrape costs little however long the backlog is. */
const MAX_COUNTED = 100_000;

const READ_QUEUE = `
  select (select count(*) from (select from waiters limit ${MAX_COUNTED}) counted) as waiters,
    coalesce((
      select epoch_ms(leasehold_now()) - epoch_ms(created_at) from runs
      where id = (select run_id from waiters order by ticket limit 1)), 0) / 1000::float8 as seconds`;

// The order is that of the index of unfinished jobs, so that finished ones are never read.
export const READ_JOBS = `
  select status, count(created_at) as jobs,
    coalesce(epoch_ms(leasehold_now()) - epoch_ms(min(created_at)), 0) / 1000::float8 as seconds
  from unnest(array['queued', 'unknown', 'running']) status
    left join (
      select status, created_at from jobs where ended_at is null order by lineage_id, id limit ${MAX_COUNTED}
    ) unfinished using (status)
  group by status`;

const COUNT_INCIDENTS = `
  select kind, (select count(*) from incidents where kind = known.kind) from unnest($1::text[]) known (kind)`;

/** Returns what brings the series up to date, to be called before each scrape. */
export function backlogGauges(sql: Sql, metrics: Registry): () => Promise<void> {
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name, help, labelNames, registers: [metrics] });
  const waiters = gauge('leasehold_queue_waiters', 'Runs that wait for keys');
  const longestWait = gauge('leasehold_queue_oldest_seconds', 'How long the first in the queue has waited');
  const jobs = gauge('leasehold_jobs', 'Unfinished jobs, by `status`: `queued`, `unknown` or `running`', ['status']);
  const oldestJob = gauge(
    'leasehold_jobs_oldest_seconds',
    'The time since the oldest unfinished job with that `status` was submitted',
    ['status'],
  );
  const incidents = new Counter({
    name: 'leasehold_incidents_total',
    help: "The database's failovers, restores and clock steps, by `kind`",
    labelNames: ['kind'],
    registers: [metrics],
  });

  return async () => {
    const queue = await queryOne<{ waiters: number; seconds: number }>(sql, READ_QUEUE);
    waiters.set(queue.waiters);
    longestWait.set(queue.seconds);
    for (const row of await sql.query<{ status: string; jobs: number; seconds: number }>(READ_JOBS)) {
      jobs.set({ status: row.status }, row.jobs);
      oldestJob.set({ status: row.status }, row.seconds);
    }
    const counts = await sql.query<{ kind: string; count: number }>(COUNT_INCIDENTS, [Object.keys(INCIDENT_KINDS)]);
    incidents.reset();
    for (const { kind, count } of counts) incidents.inc({ kind }, count);
  };
}
