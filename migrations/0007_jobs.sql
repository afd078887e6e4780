-- Each executor also has a pg-boss queue, named by its id.
create table executors (
  id id primary key default new_id('exec'),
  name id not null unique,
  url text not null,
  prefix id,
  application_id id references applications,
  -- Signs what is sent.
  secret text not null,
  -- Report tokens are derived from this, so they outlive a change of the secret.
  report_key text not null,
  disabled boolean not null default false,
  created_at timestamptz not null default leasehold_now(),
  constraint bounded_one_way check ((prefix is null) <> (application_id is null))
);

-- machines/job/job.ts explains status, attempts, awaited and in_doubt. A job outlives its user.
create table jobs (
  id id primary key,
  executor_id id not null references executors,
  user_id id not null,
  -- Both are null for a job on a licence seat.
  run_id id,
  lineage_id id,
  -- The lease rows, and the fencing token that each had at submission.
  fences jsonb not null,
  payload text not null,
  idempotency_hash id,
  request_hash text,
  status text not null default 'queued'
    check (status in ('queued', 'unknown', 'running', 'succeeded', 'failed', 'fenced', 'cancelled', 'disposed')),
  attempts integer not null default 0,
  awaited boolean not null default false,
  in_doubt boolean not null default false,
  -- The one pg-boss job that may start an attempt. Null when no further attempt is to be made.
  ticket uuid,
  -- JSON, kept as text because an executor's output may hold a NUL.
  result text,
  -- What happened last, for a person.
  note text,
  created_at timestamptz not null,
  ended_at timestamptz,
  -- A final status other than success. An index on `status` itself would be written at every attempt.
  mishap text generated always as (case when ended_at is not null then nullif(status, 'succeeded') end) stored,
  constraint ended_when_final check ((ended_at is null) = (status in ('queued', 'unknown', 'running'))),
  constraint queued_has_ticket check (status <> 'queued' or ticket is not null)
) with (fillfactor = 80);
create index on jobs (user_id, id);
create index on jobs (executor_id, id);
create index on jobs (executor_id, user_id, id);
create index on jobs (mishap, id) where mishap is not null;
create index on jobs (mishap, user_id, id) where mishap is not null;
create index on jobs (mishap, executor_id, id) where mishap is not null;
create index on jobs (lineage_id, id) where lineage_id is not null;
create index on jobs (lineage_id, id) where ended_at is null;
create unique index on jobs (idempotency_hash, user_id) where idempotency_hash is not null;

create trigger final_statuses_stay after update of status on jobs
  for each row when (old.ended_at is not null and new.status <> old.status)
  execute function refuse_change('a final status never changes');
