-- Whoever grants one of a pool's seats, or changes its seats or members, holds the lock on its row.
create table pools (
  id id primary key default new_id('pool'),
  product_id id not null references products,
  name text not null,
  -- How many of its authorizations are active.
  seats integer not null default 0,
  expires_at timestamptz,
  -- The search for a free seat goes on from here, so it does not pass the same held seats for every grant.
  last_seat_id id not null default '',
  created_at timestamptz not null default leasehold_now(),
  -- The row stays, since its seats are permanent.
  deleted boolean not null default false,
  constraint deleted_has_no_seats check (not deleted or seats = 0)
);
create index on pools (product_id, id);

-- A pool's seats are numbered from 1, so that their rows lie together in every index.
create function seat_id(pool text, number integer) returns text
  language sql immutable
  return 'auth_' || substr(pool, length('pool_') + 1) || lpad(number::text, 5, '0');

create table pool_members (
  pool_id id not null references pools,
  user_id id not null references users on delete cascade,
  primary key (pool_id, user_id)
);
create index on pool_members (user_id, pool_id);

-- The user of a pool's seat is the member who was last granted it.
alter table authorizations add pool_id id references pools;
create index on authorizations (pool_id, id) where pool_id is not null;

-- A pool's own tombstones. An instance that is listed here is never granted another of its seats.
create table pool_grants (
  pool_id id not null,
  instance_hash id not null,
  authorization_id id not null,
  device_name text,
  primary key (pool_id, instance_hash)
);

create trigger pool_grants_are_permanent before update or delete or truncate on pool_grants
  execute function refuse_change('an instance could be granted twice');

-- It outlives its user, so deleting an account frees no device for another trial.
create table trials (
  product_id id not null references products,
  user_id id not null,
  device_hash id not null,
  authorization_id id not null default new_id('auth') references authorizations deferrable initially deferred,
  primary key (product_id, user_id),
  unique (product_id, device_hash)
);

-- Ed25519 keys, as private JWKs.
create table proof_keys (
  kid id primary key,
  position bigint generated always as identity,
  private_key jsonb not null,
  created_at timestamptz not null default leasehold_now()
);

-- When the last window that a recovery may have lost on a new seat closes. The lost history can have lent the seat only
-- if it had the seat's code or pool. A trial has neither.
create function hold_end(seat id, recovery recoveries) returns timestamptz
  language sql stable
  return greatest((recovery).held_until, (
    select max(held_until) from authorizations a join loan_holds using (product_id)
    where a.id = seat and not a.trial and recovered_at >= coalesce(
      (select created_at from codes where authorization_id = seat and not imported),
      (select created_at from pools where id = a.pool_id),
      '-infinity')));
