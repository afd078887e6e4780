-- The latest few refusals of each seat and pool. src/licensing/seats/refusal-log.ts keeps them few.
create table seat_refusals (
  -- An authorization or a pool.
  subject_id id not null,
  user_id id not null references users on delete cascade,
  device_hash id not null,
  call text not null,
  error text not null,
  device_name text,
  times bigint not null,
  last_at timestamptz not null,
  primary key (subject_id, user_id, device_hash, call, error)
);
create index on seat_refusals (user_id);
