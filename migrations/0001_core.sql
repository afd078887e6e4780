-- The only clock that any rule reads.
create function leasehold_now() returns timestamptz
  language sql volatile
  as $$ select date_trunc('milliseconds', clock_timestamp()) $$;

create function epoch_ms(timestamptz) returns float8
  language sql stable
  return round(date_part('epoch', $1) * 1000);

create function from_epoch_ms(float8) returns timestamptz
  language sql immutable
  return to_timestamp($1 / 1000);

-- Ids are opaque text, so no input is a malformed id: it is only one that matches nothing.
create domain id as text collate "C";

-- Ids sort by age, which lets a list page on its primary key. They are public, and never credentials.
create function new_id(prefix text) returns id
  language sql volatile
  return prefix || '_' || to_hex((extract(epoch from clock_timestamp()) * 1000000)::bigint)
    || right(gen_random_uuid()::text, 11);

create function refuse_change() returns trigger
  language plpgsql
  as $$ begin raise exception '% on % is not allowed: %', tg_op, tg_table_name, tg_argv[0]; end $$;

-- One row for each licence seat and each reservation key. machines/lease/lease.ts explains the columns.
-- No index covers a column that a heartbeat writes, and pages keep room to spare, so its updates stay heap-only.
create table leases (
  key id primary key,
  state text not null default 'idle',
  generation bigint not null default 0,
  lease_id uuid,
  holder id,
  origin id,
  granted_at timestamptz,
  seen_at timestamptz,
  expires_at timestamptz,
  released boolean not null default true,
  revoked boolean not null default false,
  transfer_target id,
  constraint state_matches_facts check (state = case
    when transfer_target is not null then 'transferPending'
    when revoked then 'revoked'
    when released then 'idle'
    else 'leased' end)
) with (fillfactor = 70);

create trigger leases_are_permanent before delete or truncate on leases
  execute function refuse_change('a new row would hand out old generations again');

create trigger generations_never_fall after update of generation on leases
  for each row when (new.generation < old.generation)
  execute function refuse_change('a generation never falls');

-- One row for each key of each unfinished job.
create table job_pins (
  key id not null,
  job_id id not null,
  holder id not null,
  generation bigint not null,
  sent boolean not null default false,
  primary key (key, job_id)
);
create index on job_pins (job_id);
