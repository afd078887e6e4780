-- A prefix can be closed for several reasons at once, and each is lifted by itself.
alter table closures
  add kind text not null default 'maintenance',
  -- Of a quarantine: something that a holder started could not be ended.
  add still_running boolean not null default false,
  drop constraint closures_pkey;
update closures set kind = 'withdrawal' where admits = 'nobody';
alter table closures
  add primary key (prefix, kind),
  add constraint known_kind check (kind in ('withdrawal', 'maintenance', 'quarantine'));

alter table holdings
  -- Only a holder that is expected to check in can be silent.
  add checks_in boolean not null default true,
  -- While a command runs under the lease: how long it may take to stop.
  add stop_seconds integer not null default 0;
update holdings set checks_in = false
  where key like 'bed/%' and (select seen_at <= granted_at from leases where key = holdings.key);

-- Free keys on which the former holder's command may still be running.
create table stops (
  key id primary key,
  run_id id not null,
  user_id id not null,
  until timestamptz not null
);
create index on stops (run_id);
create index on stops (until);

-- What a run asked for besides its requests.
alter table runs add terms json not null default '{}';

-- The key is one of several among which the waiter chooses.
alter table wants add optional boolean not null default false;

-- An owner is shown names only in the entries of the action log that come after this one.
alter table registrations add after_entry bigint not null default 0;
update registrations set after_entry = (
  select coalesce(max(id), 0) from action_log
  where subject = prefix and op in ('register', 'assign') and previous_owner_id is distinct from owner_id);
