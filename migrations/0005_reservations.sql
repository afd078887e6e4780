-- No table here refers to users: leases, ownership and history outlive an account.

create table spaces (
  prefix id primary key check (prefix like '%/'),
  max_ttl_seconds integer check (max_ttl_seconds > 0),
  created_at timestamptz not null default leasehold_now()
);

create trigger spaces_are_permanent before update or delete or truncate on spaces
  execute function refuse_change('leases rely on the terms of their space');

create table runs (
  id id primary key,
  lineage_id id not null,
  user_id id not null,
  predecessor id,
  label text,
  status text not null check (status in ('done', 'waiting', 'lapsed', 'cancelled')),
  detail text,
  wait_seconds integer,
  -- The spaces whose locks a change to this run takes.
  spaces text[] not null,
  action json,
  requests json not null,
  effects json not null,
  context json not null,
  idempotency_hash id,
  body_hash text,
  created_at timestamptz not null
);
create unique index on runs (user_id, idempotency_hash) where idempotency_hash is not null;
create index on runs (id) where action is not null;

create trigger runs_are_permanent before delete or truncate on runs
  execute function refuse_change('leases and the action log refer to runs');

-- Finds the rows of `leases` that are held, by prefix, lineage and deadline. Indexes on that table would tax every seat.
create table holdings (
  key id primary key,
  lineage_id id not null,
  until timestamptz
);
create index on holdings (lineage_id, key);
create index on holdings (until) where until is not null;

create table registrations (
  prefix id primary key,
  owner_id id not null
);

create table closures (
  -- A prefix, or one key.
  prefix id not null,
  admits text not null check (admits in ('nobody', 'owner')),
  reason text,
  stop_jobs boolean not null default false,
  primary key (prefix, admits)
);
create index on closures (prefix) where admits = 'owner';

create table action_log (
  id bigint generated always as identity primary key,
  at timestamptz not null,
  op text not null,
  -- A key or a prefix.
  subject id not null,
  user_id id not null,
  run_id id not null,
  lineage_id id not null,
  until timestamptz,
  reason text,
  previous_run id,
  owner_id id,
  previous_owner_id id
);
create index on action_log (subject, id);
create index on action_log (split_part(subject, '/', 1), id);

create trigger action_log_only_grows before update or delete or truncate on action_log
  execute function refuse_change('the action log is only ever appended to');

-- The queue's clock, which runs only while some server does. Each server marks it every second.
create table uptime (
  served_ms float8 not null,
  marked_at timestamptz not null,
  marked_in_real_time timestamptz not null
);
insert into uptime values (0, leasehold_now(), clock_timestamp());

-- Five seconds without a mark are an outage, and the rest of it is left out.
create function served_by(mark uptime, at timestamptz) returns float8
  language sql volatile
  return mark.served_ms + epoch_ms(at) - epoch_ms(mark.marked_at)
    - greatest(0, epoch_ms(clock_timestamp()) - epoch_ms(mark.marked_in_real_time) - 5000);

create function served_ms() returns float8
  language plpgsql volatile
  as $$ begin return (select served_by(uptime, at) from uptime, leasehold_now() at); end $$;

-- One row for each waiting run. Its deadlines are readings of served_ms().
create table waiters (
  ticket bigint generated always as identity primary key,
  run_id id not null unique,
  lineage_id id not null,
  user_id id not null,
  admin boolean not null,
  -- When it last looked, something that it needs was kept for its owner.
  stalled boolean not null default false,
  -- The same for waiters that want the same keys.
  wants_hash id,
  gives_up_at float8 not null,
  lapses_at float8 not null
) with (fillfactor = 70);
create index on waiters (lineage_id);

create table wants (
  key id not null,
  ticket bigint not null references waiters on delete cascade,
  primary key (key, ticket)
);
-- The condition keeps a search by key alone from being planned on this index.
create index on wants (ticket, key) where ticket is not null;
