alter table closures
  -- Of an access list: the users whom it admits besides the owner and admins.
  add user_ids id[],
  drop constraint known_kind,
  add constraint known_kind check (kind in ('withdrawal', 'maintenance', 'quarantine', 'cleaning', 'access'));
create index on closures (prefix) where kind = 'cleaning';

alter table holdings
  -- The holder agreed to lose the lease after a silence of this length.
  add reclaim_seconds integer,
  -- When to look whether the holder has gone silent. Null once that has been announced, and for a person's hold.
  add silence_due_at timestamptz;
update holdings set silence_due_at = leasehold_now() where checks_in;
create index on holdings (key) where reclaim_seconds is not null;
create index on holdings (silence_due_at) where silence_due_at is not null;

-- A row for each bed that has had a check or a clean-up.
create table bed_care (
  prefix id primary key,
  -- Null for a bed that has no check.
  check_due_at timestamptz,
  -- The job that is under way.
  job_id id,
  job_kind text check (job_kind in ('cleanup', 'check'))
);
create index on bed_care (check_due_at);
create index on bed_care (prefix) where job_id is not null;

alter table jobs add deadline_at timestamptz;
create index on jobs (deadline_at) where deadline_at is not null and ended_at is null;

-- An owner sees the jobs that had not ended by this time.
alter table registrations add since timestamptz not null default leasehold_now();
update registrations set since = at from action_log where id = after_entry;
