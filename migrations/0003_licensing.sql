create table products (
  id id primary key default new_id('prod'),
  application_id id not null references applications,
  name text not null,
  auth_type text not null check (auth_type in ('device', 'account')),
  duration_days integer not null check (duration_days >= 0),
  max_devices integer not null check (max_devices >= 1),
  -- These are not copied to authorizations.
  features text[] not null default '{}',
  max_borrow_seconds integer not null default 0 check (max_borrow_seconds >= 0),
  trial_days integer not null default 0 check (trial_days >= 0),
  created_at timestamptz not null default leasehold_now()
);

create table orders (
  id id primary key,
  product_id id not null references products,
  code_count integer not null,
  refunded_at timestamptz
);

-- The policy is a copy, so a later change to the product leaves what was sold alone.
create table authorizations (
  id id primary key default new_id('auth'),
  user_id id references users on delete set null,
  application_id id not null references applications,
  product_id id not null references products,
  auth_type text not null check (auth_type in ('device', 'account')),
  max_devices integer not null,
  status text not null default 'active' check (status in ('active', 'disabled', 'cancelled', 'refunded')),
  starts_at timestamptz not null,
  expires_at timestamptz,
  trial boolean not null default false
);
create index on authorizations (user_id, id);
create index on authorizations (product_id, id);
create index on authorizations (status, id) where status <> 'active';
create index on authorizations (id, expires_at) where expires_at is not null;

create table codes (
  id id primary key default new_id('code'),
  code text not null,
  -- The code without the case, spaces and dashes that typing may change.
  folded_code id not null unique,
  product_id id not null references products,
  order_id id references orders,
  authorization_id id unique references authorizations,
  voided boolean not null default false,
  created_at timestamptz not null default leasehold_now(),
  check (not voided or authorization_id is null)
);
create index on codes (order_id, id) where order_id is not null;
create index on codes (product_id, id);

-- How far each running import of codes has come. It is written outside the import's transaction, for any server to read.
create unlogged table import_progress (
  id id primary key,
  percent integer not null,
  at timestamptz not null default leasehold_now()
);

-- Whoever changes an authorization's bindings holds the lock on its lease row.
create table bindings (
  id id not null unique default new_id('bind'),
  authorization_id id not null references authorizations,
  device_hash id not null,
  device_id text not null,
  device_name text,
  last_used_at timestamptz not null,
  primary key (authorization_id, device_hash)
) with (fillfactor = 85);

-- One row for each grant of a seat. An instance that is listed here is never granted that seat again.
-- It is also the seat's history, of which a heartbeat and a release write nothing: each grant notes how the window
-- before it ended, and the latest window is the lease row itself.
create table tombstones (
  authorization_id id not null,
  instance_hash id not null,
  generation bigint,
  granted_at timestamptz,
  previous_seen_at timestamptz,
  previous_ended_at timestamptz,
  previous_released boolean,
  device_hash id,
  primary key (authorization_id, instance_hash)
);

create trigger tombstones_are_permanent before update or delete or truncate on tombstones
  execute function refuse_change('an instance could be granted twice');
